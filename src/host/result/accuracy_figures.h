#pragma once

#include "core/stats/shares.h"
#include "host/result/accuracy.h"

// What follows from stored accuracies: their differences, and their figures in words.
namespace nnlap {

// Six wrong answers in 600 are within a limit of 1%, however the two figures were rounded.
inline constexpr double kShareRounding = 1e-12;

// How a limit on a drop begins. Such a limit is in points.
inline constexpr std::string_view kDropWords = "a drop";

bool is_cosine(AccuracyMetric metric);
Grain grain_of(AccuracyMetric metric);

// b's accuracy less a's.
struct AccuracyDifference {
  AccuracyMetric metric = AccuracyMetric::kCosine;
  Share estimate;
  std::int64_t n = 0;
  bool paired = false;
};

// Why the two cannot be set against each other, as in "the samples differ"; empty if they can.
std::string_view why_incomparable(const Accuracy& a, const Accuracy& b);

// Paired over the samples that both reached, if both have each sample's score. Nothing if they are
// incomparable.
std::optional<AccuracyDifference> difference_between(const Accuracy& a, const Accuracy& b);

// "top-1", "pooled cosine".
std::string_view words_for(AccuracyMetric metric);

// "75.2%", or for a cosine "0.9931".
std::string share_text(AccuracyMetric metric, double share);

// "75.2% (71.6 to 78.5)".
std::string share_text(AccuracyMetric metric, const Share& share);

// "-0.17 points (-1.62 to +1.21)", or for a cosine "-0.0069 (-0.0091 to -0.0052)".
std::string difference_text(AccuracyMetric metric, const Share& difference);

// Rounded up to two digits, since it is only an estimate.
std::int64_t roughly(std::int64_t samples);

Share negated(const Share& difference);

// "it loses 1.3 points (0.4 to 2.2), and the budget is ...", with the output's name if there is
// one.
std::string loss_text(const BudgetVerdict& verdict);

}  // namespace nnlap
