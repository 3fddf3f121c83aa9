#pragma once

#include "core/model/model.h"

namespace nnlap::onnx {

// Also maps the files that hold external weights, which must be the model's own (weights.h).
Model read(const MappedFile& file);

// For a file of another format, which has been turned into this ModelProto.
Model read_message(const MappedFile& file, std::string_view message);

}  // namespace nnlap::onnx
