#pragma once

#include "host/accuracy/output_kinds.h"

namespace nnlap::accuracy {

// What no budget excuses.
enum class Flaw : std::uint8_t { kNone, kLoneNan, kWrongShape };

// A candidate's output against the original's, on one sample. Padding is left out.
struct Likeness {
  double agreement = 0;  // Of top classes, of elements or of detections, as the kind has them.
  double cosine = 0;     // Pooled, for token states. Never below 0.
  double error = 1;      // Relative. Without real values, the share that does not agree.
  double signal = 0;     // A sum of squares, as is `noise`.
  double noise = 0;
  Flaw flaw = Flaw::kNone;
  bool is_blank = false;  // Neither side has anything to compare: no detection, or only zeros.

  double score(AccuracyMetric metric) const;
};

// `interface` and `sample` are the original's.
Likeness likeness_of(const OutputGroup& group, const Answer& ours, const Answer& theirs,
                     const Interface& interface, const Tensors& sample);

}  // namespace nnlap::accuracy
