#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap {

// The files of a segment's cut. An input or output whose spec has a fixed shape is declared so;
// any other stays as the model has it. Signatures are dropped.

// It holds the weights that it uses and no others, and is in the segment's format.
std::string standalone_file(const Model& model, const Segment& segment);

// Of a .tflite model. Its weights are the model's own pages.
MappedFile tflite_in_place(const Model& model, const Segment& segment);

// Of an ONNX model. External weights stay in their files, which it names as the model does.
std::string onnx_in_place(const Model& model, const Segment& segment);

}  // namespace nnlap
