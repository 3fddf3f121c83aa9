#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap::onnx {

// The Segment::f16_probe of a segment of this model: its first matrix operator that takes f16 or,
// if it has no matrix operator, its first that computes in f16. Empty if there is none.
std::vector<std::uint8_t> f16_probe(const Model& model, const Signature& signature,
                                    const Segment& segment);

}  // namespace nnlap::onnx
