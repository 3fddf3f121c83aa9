#pragma once

#include "core/model/model.h"

namespace nnlap::onnx {

// Also maps the files that hold external weights, which must lie in or below the model's folder.
Model read(const MappedFile& file);

}  // namespace nnlap::onnx
