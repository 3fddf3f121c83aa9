#include "device/engine/genai/engine.h"

#include "core/base/error.h"

namespace nnlap::genai {

std::unique_ptr<Engine> open(const BackendSpec& /*spec*/, const std::string& /*file*/) {
  throw engine_error("nnlap cannot load ONNX Runtime GenAI");
}

}  // namespace nnlap::genai
