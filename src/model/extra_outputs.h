#pragma once

#include <string>

#include "model/model.h"

namespace nnlap {

// The bytes of a file like the model's, whose first graph has `extra` as outputs after its own.
// They must be values of that graph, and not its outputs already. `specs` comes from infer_values.
// A .tflite or .circle file loses its signatures; an ONNX file still needs its weight files.
std::string with_extra_outputs(const Model& model, std::span<const ValueId> extra,
                               std::span<const TensorSpec> specs);

}  // namespace nnlap
