#include "host/result/accuracy_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace nnlap {
namespace {

bool has_each_score(const Accuracy& accuracy) { return !accuracy.by_sample.empty(); }

// Newcombe's rule: the arms of the two intervals add as squares.
Share unpaired_difference(const Share& a, const Share& b) {
  const double value = b.value - a.value;
  if (!a.interval || !b.interval) return {value};
  return {value,
          Interval{value - std::hypot(b.value - b.interval->low, a.interval->high - a.value),
                   value + std::hypot(b.interval->high - b.value, a.value - a.interval->low)}};
}

// Of a percentage, to show two digits of a small amount.
int decimals_for(double share) {
  constexpr int kMost = 3;
  if (share == 0) return 1;
  return std::clamp(static_cast<int>(-std::floor(std::log10(std::abs(share)))) - 1, 1, kMost);
}

std::string figure_text(AccuracyMetric metric, double share, int decimals, bool with_sign) {
  const bool plain = is_cosine(metric);
  std::string digits = fmt::format("{:.{}f}", std::abs(share) * (plain ? 1 : 100),
                                   plain ? std::max(4, decimals + 2) : decimals);
  if (digits.find_first_not_of("0.") == std::string::npos) return digits;
  if (share < 0) return "-" + digits;
  return with_sign ? "+" + digits : digits;
}

std::string estimate_text(AccuracyMetric metric, const Share& share, int decimals, bool with_sign,
                          std::string_view unit) {
  const auto text = [&](double figure) { return figure_text(metric, figure, decimals, with_sign); };
  std::string value = text(share.value).append(is_cosine(metric) ? "" : unit);
  if (!share.interval) return value;
  return fmt::format("{} ({} to {})", value, text(share.interval->low), text(share.interval->high));
}

int decimals_for(const Share& amount) {
  const Interval ends = amount.interval.value_or(Interval{amount.value, amount.value});
  return decimals_for(std::max(std::abs(ends.low), std::abs(ends.high)));
}

}  // namespace

bool is_cosine(AccuracyMetric metric) {
  using enum AccuracyMetric;
  return metric == kCosine || metric == kMaskedCosine || metric == kPooledCosine;
}

Grain grain_of(AccuracyMetric metric) {
  return is_cosine(metric) || metric == AccuracyMetric::kSignalToNoise ? Grain::kSmooth
                                                                       : Grain::kLumpy;
}

std::string_view why_incomparable(const Accuracy& a, const Accuracy& b) {
  if (a.metric != b.metric) return "the metrics differ";
  if (a.samples_hash != b.samples_hash || a.samples_hash.empty())
    return a.metric == AccuracyMetric::kScore ? "the samples or the score commands differ"
                                              : "the samples or their labels differ";
  if (a.metric > AccuracyMetric::kScore && a.output != b.output)
    return "the figures are of different outputs";
  if (a.n != b.n && !(has_each_score(a) && has_each_score(b)) &&
      !(a.estimate.interval && b.estimate.interval))
    return "the scores are of different numbers of samples";
  return {};
}

std::optional<AccuracyDifference> difference_between(const Accuracy& a, const Accuracy& b) {
  if (!why_incomparable(a, b).empty()) return std::nullopt;
  std::vector<double> differences(std::min(a.by_sample.size(), b.by_sample.size()));
  if (differences.empty()) {
    return AccuracyDifference{a.metric, unpaired_difference(a.estimate, b.estimate),
                              std::min(a.n, b.n)};
  }
  for (std::size_t i = 0; i < differences.size(); ++i)
    differences[i] = static_cast<double>(b.by_sample[i]) - a.by_sample[i];
  const MeanOfShares mean = MeanOfShares::of_differences(differences, grain_of(a.metric));
  return AccuracyDifference{
      a.metric, {mean.mean(), mean.interval()}, std::ssize(differences), true};
}

std::string_view words_for(AccuracyMetric metric) {
  constexpr std::array kWords{
      "top-1",         "score",         "agreement",   "cosine",
      "masked cosine", "pooled cosine", "signal kept", "matched detections"};
  return kWords.at(static_cast<std::size_t>(metric));
}

std::string share_text(AccuracyMetric metric, double share) {
  return share_text(metric, Share{share});
}

std::string share_text(AccuracyMetric metric, const Share& share) {
  return estimate_text(metric, share, grain_of(metric) == Grain::kSmooth ? 2 : 1, false, "%");
}

std::string difference_text(AccuracyMetric metric, const Share& difference) {
  return estimate_text(metric, difference, 2, true, " points");
}

std::int64_t roughly(std::int64_t samples) {
  std::int64_t unit = 1;
  while (samples > 100 * unit) unit *= 10;
  return (samples + unit - 1) / unit * unit;
}

Share negated(const Share& difference) {
  Share opposite{0 - difference.value};
  if (const auto& ends = difference.interval) opposite.interval = {0 - ends->high, 0 - ends->low};
  return opposite;
}

std::string loss_text(const BudgetVerdict& verdict) {
  const int decimals = std::max(decimals_for(verdict.loss), decimals_for(verdict.allowed));
  const auto amount = [&](double share) {
    return figure_text(AccuracyMetric::kTop1, std::abs(share), decimals, false);
  };
  const bool is_gain = verdict.loss.value < 0;
  const auto [value, ends] = is_gain ? negated(verdict.loss) : verdict.loss;
  std::string range;
  if (ends && ends->low >= 0) {
    range = fmt::format(" ({} to {})", amount(ends->low), amount(ends->high));
  } else if (ends) {
    range = fmt::format(" (from a gain of {} to a loss of {})", amount(verdict.loss.interval->low),
                        amount(verdict.loss.interval->high));
  }
  return fmt::format("{} {} {}{}{}, and the budget is {}",
                     verdict.output.empty() ? "it" : fmt::format("output '{}'", verdict.output),
                     is_gain ? "gains" : "loses", amount(value),
                     verdict.limit.starts_with(kDropWords) ? " points" : "%", range, verdict.limit);
}

}  // namespace nnlap
