#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/stats/paired.h"

// Times that depend on the sample. A median hides a change to fewer than half of the samples, and a
// plain mean follows every run that the system held up. But a slow sample is slow each time, so the
// functions here take the mean, over the samples, of each sample's undisturbed cost.
namespace nnlap {

struct SampleCost {
  std::uint32_t sample = 0;
  std::int64_t runs = 0;
  double quick = 0;  // The lower quartile of its runs, rounded down to one of them.
  double median = 0;
};

// An entry for each sample that was reached, in ascending order.
using SampleCosts = std::vector<SampleCost>;

// `samples` names the sample of each time.
SampleCosts costs_by_sample(std::span<const double> times, std::span<const std::uint32_t> samples);

// The costs of the samples that both candidates reached.
std::vector<std::pair<SampleCost, SampleCost>> like_samples(const SampleCosts& a,
                                                            const SampleCosts& b);

// b's mean over a's, on like samples, if that is shown not to be the ratio of the typical sample.
// Otherwise nothing: the medians tell the same, and more exactly.
std::optional<RatioEstimate> uneven_mean_ratio(const SampleCosts& a, const SampleCosts& b,
                                               double risk);

}  // namespace nnlap
