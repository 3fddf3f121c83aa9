#pragma once

#include "device/engine/session.h"

namespace nnlap::genai {

// ONNX Runtime GenAI through its C API.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::genai
