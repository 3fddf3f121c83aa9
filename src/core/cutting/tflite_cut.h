#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap::tflite {

// In the model's own format, .tflite or .circle. Tensors and called graphs keep their numbers. With
// `model_start`, the weights are left out, and are to be found in the model's own bytes, which must
// then stand that far from the start of these.
std::string write_cut(const Model& model, const Segment& segment,
                      std::optional<std::size_t> model_start);

}  // namespace nnlap::tflite
