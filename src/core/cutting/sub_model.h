#pragma once

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap {

// A segment's cut as a file in the segment's format, with the weights that the cut uses and no
// others. An input or output whose spec has a fixed shape is declared so; any other stays as the
// model has it. Signatures are dropped.
std::string standalone_file(const Model& model, const Segment& segment);

}  // namespace nnlap
