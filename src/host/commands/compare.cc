#include "host/commands/compare.h"

#include "core/base/interrupt.h"
#include "host/attribution/advice.h"
#include "host/candidates/output_checks.h"
#include "host/candidates/race.h"
#include "host/commands/profile_pass.h"
#include "host/commands/rooflines.h"

namespace nnlap {
namespace {

constexpr std::int64_t kLeastRunsForAGate = 8;

Gate apply_gate(const Findings& findings, double percent) {
  Gate gate{percent};
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    if (findings.results[i].has_wrong_outputs()) gate.wrong.push_back(i);
    const auto estimate = findings.ratio_at(gate, i);
    if (!estimate) continue;
    if (gate.refuses(*estimate)) {
      gate.too_slow.push_back(i);
    } else if (!estimate->interval || estimate->interval->high > gate.limit()) {
      gate.in_doubt.push_back(i);
    }
  }
  return gate;
}

// `afterwards` runs once all are timed.
Findings compare_candidates(CandidateSet& set, const std::function<void()>& afterwards) {
  const ComparisonRequest& request = set.request();
  OutputChecks checks(set);
  Findings findings;
  bool interrupted = false;
  try {
    checks.qualify_all();
    time_field(set.measurements(), request.common, {request.fail_if_slower},
               std::bind_front(&OutputChecks::recheck, &checks), findings.comparisons);
    afterwards();
  } catch (const Interrupted&) {
    interrupted = true;
  }
  findings.results = set.results(interrupted);
  keep_timed(findings.results, findings.comparisons);
  if (findings.results.size() > 1)
    findings.winner = findings.best([](const Result&) { return true; });
  return findings;
}

}  // namespace

Findings compare_models(const ComparisonRequest& request) {
  if (request.fail_if_slower &&
      request.common.timing.runs.value_or(kLeastRunsForAGate) < kLeastRunsForAGate) {
    throw usage_error("--fail-if-slower needs at least {} runs to show that anything is slower",
                      kLeastRunsForAGate);
  }
  CandidateSet set(request, CandidateSet::Purpose::kCompare);
  if (set.candidates().size() == 1) {
    throw usage_error("there is nothing to compare {} with",
                      set.candidates().front().description.label)
        .with_hint("name two backends with -b, or two models; `nnlap run` measures one");
  }
  Findings findings = compare_candidates(set, [] {});
  if (request.fail_if_slower) findings.gate = apply_gate(findings, *request.fail_if_slower);
  return findings;
}

Findings profile_models(const ComparisonRequest& request, Rooflines rooflines) {
  CandidateSet set(request, CandidateSet::Purpose::kProfile);
  std::vector<QuietTimes> quiet_times(set.candidates().size());
  Findings findings = compare_candidates(set, [&] {
    quiet_times = run_profile_pass(set.measurements(), request.common);
    if (rooflines == Rooflines::kMeasured) add_rooflines(set.measurements(), request.common);
  });
  add_advice(findings, quiet_times);
  return findings;
}

}  // namespace nnlap
