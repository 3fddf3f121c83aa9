#pragma once

#include <span>
#include <string>

#include "core/model/model.h"

// ONNX Runtime's .ort format is an ONNX graph in a FlatBuffer, after that engine's optimizer. So it
// is turned back into ONNX, both to be read and for the other engines.
namespace nnlap::ort_file {

Model read(const MappedFile& file);

// With its weights, and its nodes in an order in which they can run.
std::string to_onnx(std::span<const std::byte> file);

}  // namespace nnlap::ort_file
