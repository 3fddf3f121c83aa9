#pragma once

#include "device/engine/session.h"

namespace nnlap::ort {

// ONNX Runtime, with any of its execution providers, through its C API.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::ort
