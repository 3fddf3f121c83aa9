#pragma once

#include <string>

#include "result/verdicts.h"
#include "tensor/tensor.h"
#include "tensor/tensor_spec.h"

namespace nnlap {

// How an output was computed, which decides how far two correct engines may differ on it.
struct Leeway {
  std::optional<ElementType> float_type;  // The coarsest that either engine used.
  bool quantized = false;                 // Some operator works in integers.
  std::string random_source;              // As in Behaviour.
  std::string selecting_source;
  bool squashed = false;  // It comes after a softmax or a sigmoid.
};

// Judges one output against a second backend's. docs/method.md gives the limits.
OutputAgreement judge_output(const TensorSpec& spec, const TensorView& actual,
                             const TensorView& reference, const Leeway& leeway);

// Adds the next sample to what those before it showed.
void merge_sample(OutputAgreement& whole, const OutputAgreement& next);

}  // namespace nnlap
