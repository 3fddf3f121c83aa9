#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

// A segment's cut in the model's own format, .tflite or .circle. It lists only the tensors that it
// uses, in the model's order. Called graphs keep their numbers.
namespace nnlap::tflite {

// The file holds the weights that the cut uses.
std::string write_cut(const Model& model, const Segment& segment);

// The weights are not copied: they are the model's own pages, mapped behind the cut's tables.
// Only those of external buffers are.
MappedFile cut_in_place(const Model& model, const Segment& segment);

}  // namespace nnlap::tflite
