#pragma once

#include "engine/session.h"

namespace nnlap::ort {

// ONNX Runtime's CPU provider through its C API.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::ort
