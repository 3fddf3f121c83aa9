#include "host/result/accuracy.h"

#include <array>

namespace nnlap {

std::string_view name_of(AccuracyMetric metric) {
  constexpr std::array kNames{"top1",          "score",         "agreement", "cosine",
                              "masked_cosine", "pooled_cosine", "snr",       "detections"};
  return kNames.at(static_cast<std::size_t>(metric));
}

std::string_view name_of(BudgetStatus status) {
  constexpr std::array kNames{"met", "unsettled", "missed"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace nnlap
