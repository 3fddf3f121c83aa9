#include "device/engine/genai/api.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::genai {

void Api::check(OgaResult* result) const {
  if (result == nullptr) return;
  const Handle<OgaResult> owned(result, OgaDestroyResult);
  throw engine_error("ONNX Runtime GenAI says: {}", trim(OgaResultGetError(result)));
}

}  // namespace nnlap::genai
