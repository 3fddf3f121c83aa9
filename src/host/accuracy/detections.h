#pragma once

#include "host/accuracy/output_kinds.h"

// What a detector lists after non-maximum suppression is a set, so two lists are compared by
// matching their rows. Exporters lay the rows out in many ways, so the values tell which columns
// hold the box, the class and the confidence.
namespace nnlap::accuracy {

// Those of `ports` that have a row for each detection, the boxes first, or that count them.
std::vector<std::size_t> ports_of_detections(const Tensors& outputs,
                                             std::span<const std::size_t> ports);

struct DetectionMatch {
  std::int64_t confident = 0;  // On both sides together.
  std::int64_t matched = 0;    // Of those. The two counts' ratio is F1.
  bool has_wrong_shape = false;
  bool has_lone_nan = false;
};

DetectionMatch match_detections(const Answer& ours, const Answer& theirs,
                                std::span<const std::size_t> ports);

}  // namespace nnlap::accuracy
