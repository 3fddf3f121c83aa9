#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/stats/order.h"

// How good a candidate's outputs are on real samples. docs/accuracy.md defines the metrics.
namespace nnlap {

// Each is a mean over samples of a score from 0 to 1, of which more is better.
enum class AccuracyMetric : std::uint8_t {
  kTop1,   // Against labels.
  kScore,  // By the user's program.
  // The others are against the original model.
  kAgreement,
  kCosine,
  kMaskedCosine,
  kPooledCosine,
  kSignalToNoise,
  kDetections,
};

struct Share {
  double value = 0;
  std::optional<Interval> interval;  // At 95%.
};

// One output against the original's, by the metric that suits the output.
struct OutputAccuracy {
  std::string name;
  AccuracyMetric metric = AccuracyMetric::kCosine;
  Share estimate;
  double worst = 0;  // Of any sample.
  std::optional<double> cosine;
  std::optional<double> decibels;  // Signal over noise; nothing if there is no noise.
};

enum class BudgetStatus : std::uint8_t {
  kMet,        // The whole interval is within the budget.
  kUnsettled,  // The measured loss is within the budget, but its interval is not.
  kMissed,
};

// Of several limits or outputs, the one that fares worst.
struct BudgetVerdict {
  BudgetStatus status = BudgetStatus::kMissed;
  std::string limit;   // In words: "a drop in top-1 of at most 1 point".
  std::string output;  // Empty if the limit is on no single output.
  double allowed = 0;  // A share, as is `loss`.
  Share loss;
  std::optional<std::int64_t>
      samples_needed;  // Where the interval lies on both sides of the limit.
};

struct Accuracy {
  AccuracyMetric metric = AccuracyMetric::kCosine;
  std::string output;  // The one that `metric` is of.
  Share estimate;
  std::int64_t n = 0;
  std::int64_t available = 0;  // More than `n` if time ran out, or the budget was clearly missed.
  std::optional<Share> top5;

  std::string original;               // What stood for it; empty if nothing did.
  std::optional<double> of_original;  // By `metric`, on the same samples.
  std::optional<Share> drop;          // From the original, paired by sample.
  std::vector<OutputAccuracy> outputs;
  std::optional<BudgetVerdict> budget;

  // Two results with the same hash met the same samples and labels in the same order, so their
  // scores pair off as far as both go.
  std::string samples_hash;
  std::vector<float> by_sample;  // Empty if the user's program gave only a total.
};

std::string_view name_of(AccuracyMetric metric);
std::string_view name_of(BudgetStatus status);

}  // namespace nnlap
