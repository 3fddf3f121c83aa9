#pragma once

#include "host/candidates/measurement.h"
#include "host/measure/until_settled.h"

// Timing candidates, by the sampler. Each function gives the measurements their timing and its
// warnings, and only then throws Interrupted, so that what was finished can be reported.
namespace nnlap {

// A race of one. `inspect` gets the worker that was timed, unless the scenario leaves none.
void time_alone(Measurement& measurement, const RunRequest& request,
                const std::function<void(LiveSession)>& inspect);

// Races the candidates that have not failed. `inspect` and `comparisons` get indices into `field`.
void race(std::span<Measurement* const> field, const RunRequest& request, const RaceLimits& limits,
          const Inspection& inspect, std::vector<Comparison>& comparisons);

// The same, for as long as `rule` says.
void race(std::span<Measurement* const> field, const RunRequest& request, StopRule& rule,
          const Inspection& inspect, std::vector<Comparison>& comparisons);

// A race, or one candidate after another if there is only one or the load is sustained.
void time_field(std::span<Measurement* const> field, const RunRequest& request,
                const RaceLimits& limits, const Inspection& inspect,
                std::vector<Comparison>& comparisons);

// Drops the comparisons of any that failed after its timing.
void keep_timed(std::span<const Result> results, std::vector<Comparison>& comparisons);

}  // namespace nnlap
