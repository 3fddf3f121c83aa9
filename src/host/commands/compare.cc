#include "host/commands/compare.h"

#include "core/base/interrupt.h"
#include "host/candidates/race.h"
#include "host/commands/measurement.h"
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
  const double risk = risk_for_each_pair(std::ranges::count_if(results, is_timed));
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

// Under a sustained load each must meet its own heat, so they cannot take turns.
void time_one_by_one(std::deque<Entrant>& entrants) {
  for (Entrant& entrant : entrants) {
    entrant.attempt([&] {
      time_alone(*entrant.lane, entrant.course->model.request(), entrant.result);
      entrant.recheck();
      entrant.lane->stop();
    });
    if (entrants.size() == 1) continue;
    entrant.result.notices.warn(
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
Findings hold_comparison(Field& field, const ComparisonRequest& request,
                         const std::function<void()>& afterwards) {
  std::deque<Entrant>& entrants = field.entrants();
  std::optional<Race> race;
  bool interrupted = false;
  try {
    field.qualify();
    if (request.common.scenario.sustained || entrants.size() == 1) {
      time_one_by_one(entrants);
    } else {
      race.emplace(entrants, request).run();
    }
    afterwards();
  } catch (const Interrupted&) {
    interrupted = true;
  }
  Findings findings{field.results(interrupted)};
  findings.comparisons = race ? race->comparisons() : compare_unpaired(findings.results);
  if (entrants.size() > 1) findings.winner = findings.best([](const Result&) { return true; });
  return findings;
}

}  // namespace

Findings compare_study(const ComparisonRequest& request) {
  if (request.fail_if_slower &&
      request.common.timing.runs.value_or(kLeastRunsForAGate) < kLeastRunsForAGate) {
    throw usage_error("--fail-if-slower needs at least {} runs to show that anything is slower",
                      kLeastRunsForAGate);
  }
  Field field(request, Field::Purpose::kCompare);
  if (field.entrants().size() == 1) {
    throw usage_error("there is nothing to compare {} with", field.entrants().front().result.label)
        .with_hint("name two backends with -b, or two models; `nnlap run` measures one");
  }
  Findings findings = hold_comparison(field, request, [] {});
  if (request.fail_if_slower) findings.gate = apply_gate(findings, *request.fail_if_slower);
  return findings;
}

Findings profile_study(const ComparisonRequest& request) {
  Field field(request, Field::Purpose::kProfile);
  return hold_comparison(field, request,
                         [&] { run_profile_pass(field.entrants(), request.common); });
}

}  // namespace nnlap
