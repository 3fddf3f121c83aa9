#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

// A segment's cut as an ONNX file. Nodes and weights are copied as raw bytes.
namespace nnlap::onnx {

// External weights are brought into the file.
std::string write_cut(const Model& model, const Segment& segment);

// External weights stay in their files, which the cut names as the model does.
std::string cut_in_place(const Model& model, const Segment& segment);

}  // namespace nnlap::onnx
