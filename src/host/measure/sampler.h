#pragma once

#include <functional>

#include "host/measure/stop_rule.h"
#include "host/measure/testbed.h"
#include "host/request/request.h"
#include "host/workload/memory_limit.h"

// The host's one measuring loop. `run`, races, profiles and the planner's costs all go through it,
// and differ only in their candidates and their stop rule.
//
//   turn        one block of timed runs of one candidate, while the other workers are paused
//   round       a turn of each candidate in a group; a random order is followed by its reverse
//   group       the candidates whose workers are resident together, as memory allows
//   yardstick   the candidate that is in every group, so that groups can be compared
//   replicate   a fresh worker for each candidate, and the rounds that those workers run
//
//   Sampler sampler(testbed, system_clock(), observer, {.memory = limit, .seed = seed});
//   UntilSettled rule(timing, {}, candidates);
//   const Samples samples = sampler.sample(candidates, rule);
//
// The sampler alone knows of cooling, warm-up, lead-in runs, the choice of CPU, failures and
// memory. It draws no conclusions: measure/timing.h and Samples::comparisons() do.
namespace nnlap {

// How the segments of a plan are timed.
enum class SegmentTiming : std::uint8_t {
  kNone,
  kAfterwards,  // In runs of their own, so that the clock reads cost the timed runs nothing.
  kInEveryRun,
};

struct SamplerSettings {
  Cooling cooling;
  MemoryLimit memory;
  std::uint64_t seed = 0;  // For the order of the turns.
  SegmentTiming segments = SegmentTiming::kAfterwards;
};

// Gets each candidate's first worker once its turns are over, and returns the candidate's standing.
// An Error from it is that candidate's failure.
using Inspection = std::function<Standing(std::size_t candidate, LiveSession session)>;

class Sampler {
 public:
  // All must outlive this object.
  Sampler(Testbed& testbed, Clock& clock, Observer& observer, SamplerSettings settings)
      : testbed_(&testbed), clock_(&clock), observer_(&observer), settings_(settings) {}

  // A candidate's failure ends its own series and no other. Ctrl-C, or losing the device, ends them
  // all, and what was finished is returned.
  Samples sample(std::span<const Candidate> candidates, StopRule& rule,
                 const Inspection& inspect = {}) const;

 private:
  class Sampling;

  Testbed* testbed_;
  Clock* clock_;
  Observer* observer_;
  SamplerSettings settings_;
};

// What the user asked for, with an order of turns that differs from command to command.
SamplerSettings sampler_settings(const RunRequest& request, const DeviceInfo& device);

}  // namespace nnlap
