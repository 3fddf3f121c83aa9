#pragma once

#include <string>
#include <vector>

#include "device/engine/ort/api.h"
#include "device/engine/ort/provider_options.h"

// The calls that add a built-in provider to a session. ONNX Runtime's generic one knows only the
// newer providers, and each of the others has its own.
namespace nnlap::ort {

// Options as ONNX Runtime takes them. The Options must outlive this.
struct OptionArrays {
  explicit OptionArrays(const Options& options);

  std::vector<const char*> keys;
  std::vector<const char*> values;
};

// Whether the provider's library beside ONNX Runtime is one that only its own call can load.
bool is_no_plugin(const std::string& variant);

// `name` is as in "TensorrtExecutionProvider", for the variant "tensorrt".
void append_built_in(const SharedLibrary& library, const std::string& variant,
                     const std::string& name, const Options& options, SessionOptions* session);

}  // namespace nnlap::ort
