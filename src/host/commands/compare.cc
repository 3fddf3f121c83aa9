#include "host/commands/compare.h"

#include "core/base/interrupt.h"
#include "host/candidates/output_checks.h"
#include "host/candidates/race.h"
#include "host/commands/profile_pass.h"

namespace nnlap {
namespace {

constexpr std::int64_t kLeastRunsForAGate = 8;

// What a comparison goes by: the time that each inference takes of the device.
std::pair<double, std::optional<Interval>> cost_of(const Timing& timing) {
  if (!timing.throughput) return {timing.summary.median, timing.median_interval};
  const auto& [rate, interval] = *timing.throughput;
  if (!interval) return {kSecond / rate, std::nullopt};
  return {kSecond / rate, Interval{kSecond / interval->high, kSecond / interval->low}};
}

std::vector<Comparison> compare_unpaired(std::span<const Result> results) {
  const auto is_timed = [](const Result& result) { return result.timing.has_value(); };
  const double risk = risk_for_each_comparison(std::ranges::count_if(results, is_timed));
  std::vector<Comparison> comparisons;
  for (std::size_t a = 0; a < results.size(); ++a) {
    for (std::size_t b = a + 1; b < results.size(); ++b) {
      if (!is_timed(results[a]) || !is_timed(results[b])) continue;
      const auto [a_cost, a_interval] = cost_of(*results[a].timing);
      const auto [b_cost, b_interval] = cost_of(*results[b].timing);
      const auto median = estimate_unpaired_ratio(a_cost, a_interval, b_cost, b_interval, risk);
      const auto mean =
          uneven_mean_ratio(results[a].timing->by_sample, results[b].timing->by_sample, risk);
      comparisons.push_back(
          {a, b, mean.value_or(median), mean ? std::optional(median) : std::nullopt});
    }
  }
  return comparisons;
}

// Under a sustained load each candidate must warm the device by its own runs, so the candidates
// cannot take turns.
void time_one_by_one(CandidateSet& set, OutputChecks& checks) {
  std::deque<ComparedCandidate>& candidates = set.candidates();
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].error) continue;
    time_alone(candidates[i], set.request().common,
               [&](LiveSession session) { checks.recheck(i, std::move(session)); });
    if (candidates.size() == 1) continue;
    candidates[i].notices.warn(
        WarningCode::kUnpaired,
        "sustained runs are made one after another, so the later ones start on a warmer device",
        "compare again in the opposite order");
  }
}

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
  const bool several = set.candidates().size() > 1;
  const bool take_turns = several && !request.common.scenario.sustained;
  OutputChecks checks(set);
  Findings findings;
  bool interrupted = false;
  try {
    checks.qualify_all();
    if (take_turns) {
      race(set.measurements(), request.common, {request.fail_if_slower},
           std::bind_front(&OutputChecks::recheck, &checks), findings.comparisons);
    } else {
      time_one_by_one(set, checks);
    }
    afterwards();
  } catch (const Interrupted&) {
    interrupted = true;
  }
  findings.results = set.results(interrupted);
  if (!take_turns) findings.comparisons = compare_unpaired(findings.results);
  std::erase_if(findings.comparisons, [&](const Comparison& pair) {
    return !findings.results[pair.a].timing || !findings.results[pair.b].timing;
  });
  if (several) findings.winner = findings.best([](const Result&) { return true; });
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

Findings profile_models(const ComparisonRequest& request) {
  CandidateSet set(request, CandidateSet::Purpose::kProfile);
  return compare_candidates(set, [&] { run_profile_pass(set.measurements(), request.common); });
}

}  // namespace nnlap
