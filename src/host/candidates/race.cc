#include "host/candidates/race.h"

#include "core/base/interrupt.h"
#include "host/measure/diagnosis.h"
#include "host/measure/until_steady.h"

namespace nnlap {
namespace {

Samples sample_for(const Measurement& first, const RunRequest& request,
                   std::span<const Candidate> candidates, StopRule& rule,
                   const Inspection& inspect) {
  RunnerTestbed testbed(*first.candidate->runner);
  SamplerSettings settings = sampler_settings(request, testbed.device());
  settings.cooling.on &= !first.notices.has(WarningCode::kHot);  // One vain wait is enough.
  return Sampler(testbed, system_clock(), *request.observer, settings)
      .sample(candidates, rule, inspect);
}

void diagnose_memory(const Samples& samples, Notices& notices) {
  if (samples.unpaired) {
    notices.warn(WarningCode::kUnpaired,
                 "memory did not hold two of the candidates at once, so they ran one after another",
                 "raise --memory-limit, or free some memory, for narrower intervals");
  } else if (samples.in_groups) {
    notices.note("memory did not hold all the candidates at once, so they raced in groups");
  }
}

// The members of a field that have not failed.
struct Starters {
  std::vector<std::size_t> places;
  std::vector<Candidate> candidates;

  explicit Starters(std::span<Measurement* const> field) {
    for (std::size_t i = 0; i < field.size(); ++i) {
      if (field[i]->error) continue;
      places.push_back(i);
      candidates.emplace_back(*field[i]->candidate).standing = field[i]->verdicts.standing();
    }
  }
};

void race_starters(std::span<Measurement* const> field, const Starters& entered,
                   const RunRequest& request, StopRule& rule, const Inspection& inspect,
                   std::vector<Comparison>& comparisons) {
  const std::vector<std::size_t>& starters = entered.places;
  if (starters.empty()) return;
  const Inspection inspect_starter = [&](std::size_t index, LiveSession session) {
    return inspect(starters[index], std::move(session));
  };
  Samples samples = sample_for(*field[starters.front()], request, entered.candidates, rule,
                               inspect ? inspect_starter : nullptr);
  comparisons = samples.comparisons();
  for (Comparison& comparison : comparisons) {
    comparison.a = starters[comparison.a];
    comparison.b = starters[comparison.b];
  }

  double most_shared = 0;
  for (std::size_t i = 0; i < starters.size(); ++i) {
    Measurement& measurement = *field[starters[i]];
    measurement.notices.add(samples.cooling);
    measurement.add_series(std::move(samples.series[i]), false);
    if (measurement.timing)
      most_shared = std::max(most_shared, measurement.timing->shared_core_fraction);
  }
  // All met the same machine.
  for (Measurement* measurement : field) {
    if (!measurement->timing) continue;
    diagnose_load(samples.activity, measurement->description.device, measurement->notices);
    diagnose_shared_core(most_shared, measurement->notices);
    diagnose_memory(samples, measurement->notices);
  }
  if (samples.interrupted) throw Interrupted();
}

// What a comparison goes by: the time that each inference takes of the device.
std::pair<double, std::optional<Interval>> cost_of(const Timing& timing) {
  if (!timing.throughput) return {timing.summary.median, timing.median_interval};
  const auto& [rate, interval] = *timing.throughput;
  if (!interval) return {kSecond / rate, std::nullopt};
  return {kSecond / rate, Interval{kSecond / interval->high, kSecond / interval->low}};
}

std::vector<Comparison> compare_unpaired(std::span<Measurement* const> field) {
  const auto is_timed = [](const Measurement* each) { return each->timing && !each->error; };
  const double risk = risk_for_each_comparison(std::ranges::count_if(field, is_timed));
  std::vector<Comparison> comparisons;
  for (std::size_t a = 0; a < field.size(); ++a) {
    for (std::size_t b = a + 1; b < field.size(); ++b) {
      if (!is_timed(field[a]) || !is_timed(field[b])) continue;
      const auto [a_cost, a_interval] = cost_of(*field[a]->timing);
      const auto [b_cost, b_interval] = cost_of(*field[b]->timing);
      const auto median = estimate_unpaired_ratio(a_cost, a_interval, b_cost, b_interval, risk);
      const auto mean =
          uneven_mean_ratio(field[a]->timing->by_sample, field[b]->timing->by_sample, risk);
      comparisons.push_back(
          {a, b, mean.value_or(median), mean ? std::optional(median) : std::nullopt});
    }
  }
  return comparisons;
}

// Under a sustained load each candidate must warm the device by its own runs, so the candidates
// cannot take turns.
void time_one_by_one(std::span<Measurement* const> field, const RunRequest& request,
                     const Inspection& inspect) {
  for (std::size_t i = 0; i < field.size(); ++i) {
    if (field[i]->error) continue;
    time_alone(*field[i], request, [&](LiveSession session) { inspect(i, std::move(session)); });
    if (field.size() == 1) continue;
    field[i]->notices.warn(
        WarningCode::kUnpaired,
        "sustained runs are made one after another, so the later ones start on a warmer device",
        "compare again in the opposite order");
  }
}

}  // namespace

void time_alone(Measurement& measurement, const RunRequest& request,
                const std::function<void(LiveSession)>& inspect) {
  const Candidate& candidate = *measurement.candidate;
  UntilSteady rule(request.timing, candidate);
  std::optional<LiveSession> timed;
  Samples samples = sample_for(measurement, request, {&candidate, 1}, rule,
                               [&](std::size_t, LiveSession session) {
                                 timed = std::move(session);
                                 return candidate.standing;
                               });
  measurement.notices.add(samples.cooling);
  measurement.add_series(std::move(samples.series.front()), rule.sets_shared_runs_aside());
  if (measurement.timing) {
    diagnose_timing(*measurement.timing, measurement.notices);
    diagnose_load(samples.activity, measurement.description.device, measurement.notices);
  }
  if (samples.interrupted) throw Interrupted();
  if (timed) measurement.attempt([&] { inspect(*std::move(timed)); });
}

void race(std::span<Measurement* const> field, const RunRequest& request, const RaceLimits& limits,
          const Inspection& inspect, std::vector<Comparison>& comparisons) {
  const Starters starters(field);
  UntilSettled rule(request.timing, limits, starters.candidates);
  race_starters(field, starters, request, rule, inspect, comparisons);
}

void race(std::span<Measurement* const> field, const RunRequest& request, StopRule& rule,
          const Inspection& inspect, std::vector<Comparison>& comparisons) {
  race_starters(field, Starters(field), request, rule, inspect, comparisons);
}

void time_field(std::span<Measurement* const> field, const RunRequest& request,
                const RaceLimits& limits, const Inspection& inspect,
                std::vector<Comparison>& comparisons) {
  if (field.size() > 1 && !request.scenario.sustained) {
    race(field, request, limits, inspect, comparisons);
    return;
  }
  try {
    time_one_by_one(field, request, inspect);
  } catch (const Interrupted&) {
    comparisons = compare_unpaired(field);
    throw;
  }
  comparisons = compare_unpaired(field);
}

void keep_timed(std::span<const Result> results, std::vector<Comparison>& comparisons) {
  std::erase_if(comparisons, [&](const Comparison& pair) {
    return !results[pair.a].timing || !results[pair.b].timing;
  });
}

}  // namespace nnlap
