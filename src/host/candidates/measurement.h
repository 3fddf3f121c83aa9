#pragma once

#include <functional>

#include "host/measure/sampler.h"
#include "host/verify/output_verdicts.h"
#include "host/workload/description.h"

namespace nnlap {

// All that a command has gathered of one candidate. Each part has one author: the workload module
// describes it, the sampler times it, and the check judges it. make_result() then joins the parts.
struct Measurement {
  Description description;
  const Setup* setup = nullptr;        // Once its inputs are made; never for a generation.
  std::optional<Candidate> candidate;  // Once its plan is made.
  Series series;
  std::optional<Timing> timing;
  OutputVerdicts verdicts;
  std::optional<Profile> profile;
  Notices notices;  // Of the timing and the profile.
  std::optional<Error> error;

  // Makes the candidate that runs `plan` as described.
  void adopt_plan(Plan plan, Observer& observer);

  // Adds what the sampler returned for the candidate, which may be its failure.
  void add_series(Series more, bool may_set_aside);

  // Gives the error a hint of its likely cause.
  void fail(const Error& cause);

  // Calls `body` unless the candidate has failed already. An Error from `body` is such a failure.
  void attempt(const std::function<void()>& body);

  // The candidate must have made a run.
  const EffectiveSettings* settings() const { return &series.latest_session()->settings; }
};

// A failure's result has no figures. `interrupted` marks any other as cut short by Ctrl-C.
Result make_result(Measurement measurement, bool interrupted);

}  // namespace nnlap
