#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap::onnx {

// Nodes and weights are copied as raw bytes. `embed` also brings in the external weights.
std::string write_cut(const Model& model, const Segment& segment, bool embed);

}  // namespace nnlap::onnx
