#include "host/generator/figures.h"

#include <cmath>
#include <numeric>

#include "core/stats/series.h"
#include "host/generator/scores.h"
#include "host/measure/timing.h"

namespace nnlap {
namespace {

// One generation's part of a block.
struct Steps {
  std::span<const Nanoseconds> engine;
  std::span<const Nanoseconds> sampling;

  Nanoseconds prefill() const { return engine.front(); }
  Nanoseconds decode() const { return std::reduce(engine.begin() + 1, engine.end()); }
  Nanoseconds first_token() const { return engine.front() + sampling.front(); }

  std::vector<double> gaps() const {
    std::vector<double> all;
    for (std::size_t step = 1; step < engine.size(); ++step)
      all.push_back(static_cast<double>(engine[step] + sampling[step]));
    return all;
  }
};

Steps steps_of(const protocol::Block& block, std::size_t run) {
  const std::size_t count = block.steps.size() / block.times.size();
  return {std::span(block.steps).subspan(run * count, count),
          std::span(block.sampling).subspan(run * count, count)};
}

template <typename Value>
Figure median_figure(const std::vector<Value>& values) {
  const std::vector<double> series(values.begin(), values.end());
  const double median = median_of(series);
  const std::optional<Interval> within = series_median_interval(series);
  return {median, within ? std::optional(allow_for_reruns(*within, median)) : std::nullopt};
}

Figure rate_of(double amount, const Figure& time) {
  const auto per_second = [&](double nanoseconds) { return amount / to_seconds(nanoseconds); };
  if (!time.interval || time.interval->low <= 0) return {per_second(time.value)};
  return {per_second(time.value),
          Interval{per_second(time.interval->high), per_second(time.interval->low)}};
}

// Woodruff's interval: that of the share of gaps up to the quantile, taken back into times.
std::optional<Figure> tail_of(std::vector<double> gaps, std::optional<double> value, double share) {
  if (!value) return std::nullopt;
  std::vector<double> within(gaps.size());
  std::ranges::transform(gaps, within.begin(), [&](double gap) { return gap <= *value ? 1 : 0; });
  const Figure seen = mean_in_stretches(within);
  const double reach = seen.interval->high - seen.value;
  const Interval bounds{std::min(*value, quantile(gaps, std::max(share - reach, 0.0))),
                        std::max(*value, quantile(gaps, std::min(share + reach, 1.0)))};
  return Figure{*value, allow_for_reruns(bounds, *value)};
}

using StepPart = Nanoseconds (Steps::*)() const;

RoundTimes part_of_round(const protocol::Block& block, StepPart part) {
  protocol::Block only;
  for (std::size_t run = 0; run < block.times.size(); ++run)
    only.times.push_back((steps_of(block, run).*part)());
  return times_of(only, false);
}

Duels duels_in(std::span<Measurement* const> field, StepPart part) {
  struct PartTurn {
    std::size_t candidate;
    RoundTimes times;
  };
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<PartTurn>> rounds;
  for (std::size_t i = 0; i < field.size(); ++i) {
    const Series& series = field[i]->series;
    for (std::size_t turn = 0; turn < series.blocks.size() && !field[i]->error; ++turn) {
      rounds[{series.rounds[turn].replicate, series.rounds[turn].round}].push_back(
          {i, part_of_round(series.blocks[turn], part)});
    }
  }
  Duels duels;
  for (const auto& [round, turns] : rounds) {
    for (auto a = turns.begin(); a != turns.end(); ++a) {
      for (auto b = a + 1; b != turns.end(); ++b)
        duels.add(round.first, a->candidate, a->times, b->candidate, b->times);
    }
  }
  return duels;
}

}  // namespace

GenerationTimes generation_times(const Measurement& measurement, const GenerationSetting& setting,
                                 std::int64_t weight_bytes_per_token) {
  const std::vector<Nanoseconds>& kept = measurement.timing->samples;
  GenerationTimes times;
  std::vector<Nanoseconds> first_tokens;
  std::vector<double> sampling;
  std::vector<double> typical_gaps;
  std::vector<double> all_gaps;
  for (const protocol::Block& block : measurement.series.blocks) {
    if (std::ssize(block.steps) != std::ssize(block.times) * setting.new_tokens)
      throw engine_error("the runner did not record every step");
    for (std::size_t run = 0; run < block.times.size(); ++run) {
      const Steps steps = steps_of(block, run);
      const std::vector<double> gaps = steps.gaps();
      // A run that was set aside is left out of the medians only.
      all_gaps.insert(all_gaps.end(), gaps.begin(), gaps.end());
      if (first_tokens.size() == kept.size() || kept[first_tokens.size()] != block.times[run])
        continue;
      first_tokens.push_back(steps.first_token());
      times.prefill_samples.push_back(steps.prefill());
      times.decode_samples.push_back(steps.decode());
      sampling.insert(sampling.end(), steps.sampling.begin(), steps.sampling.end());
      if (!gaps.empty()) typical_gaps.push_back(median_of(gaps));
    }
  }
  times.first_token = median_figure(first_tokens);
  times.prefill_rate =
      rate_of(static_cast<double>(setting.prompt_tokens), median_figure(times.prefill_samples));
  times.sampling = median_of(sampling);
  if (all_gaps.empty()) return times;

  const auto decoded = static_cast<double>(setting.new_tokens - 1);
  const Figure decoding = median_figure(times.decode_samples);
  times.decode_rate = rate_of(decoded, decoding);
  if (weight_bytes_per_token > 0)
    times.weight_read_rate =
        rate_of(decoded * static_cast<double>(weight_bytes_per_token), decoding);
  const Summary summary = summarize(all_gaps);
  times.between_tokens = {median_figure(typical_gaps), tail_of(all_gaps, summary.p90, 0.9),
                          tail_of(all_gaps, summary.p99, 0.99), summary.max};
  return times;
}

Figure load_time(std::span<const Nanoseconds> loads, Nanoseconds preparing) {
  std::vector<double> logs;
  for (const Nanoseconds load : loads)
    logs.push_back(std::log(static_cast<double>(load + preparing)));
  return exponential(mean_in_stretches(logs));
}

void compare_parts(std::span<Measurement* const> field, std::span<const Result> results,
                   std::span<Comparison> comparisons) {
  if (comparisons.empty()) return;
  const double risk = risk_for_each_comparison(std::ranges::count_if(
      results, [](const Result& result) { return result.timing.has_value(); }));
  const auto fill = [&](auto target, StepPart part, auto samples) {
    const Duels duels = duels_in(field, part);
    const auto figure_of = [&](std::size_t i) {
      return median_figure(*results[i].generation->times.*samples);
    };
    for (Comparison& pair : comparisons) {
      if (pair.estimate.rounds > 0) pair.*target = duels.ratio(pair.a, pair.b, risk);
      if (pair.*target) continue;
      const Figure a = figure_of(pair.a);
      const Figure b = figure_of(pair.b);
      pair.*target = estimate_unpaired_ratio(a.value, a.interval, b.value, b.interval, risk);
    }
  };
  fill(&Comparison::prefill, &Steps::prefill, &GenerationTimes::prefill_samples);
  if (results.front().generation->setting.new_tokens > 1)
    fill(&Comparison::decode, &Steps::decode, &GenerationTimes::decode_samples);
}

}  // namespace nnlap
