// libFuzzer's way in. PARSER names one of the functions in parsers.h.

#include <cstdint>
#include <cstdlib>
#include <map>

#include "core/base/error.h"
#include "parsers.h"

// Anything but an Error is a fault, and ends the program.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace nnlap::fuzzing;  // NOLINT(google-build-using-namespace)
  static const std::map<std::string_view, void (*)(std::string_view)> kParsers{
      {"tflite", try_model},      {"circle", try_model},
      {"onnx", try_model},        {"vmfb", try_model},
      {"ort", try_model},         {"openvino_ir", try_model},
      {"literal", try_literal},   {"npy", try_npy},
      {"frame", try_frame},       {"backend", try_backend},
      {"plan", try_plan},         {"result", try_result},
      {"manifest", try_manifest}, {"exec_time", try_exec_time},
      {"pte", try_model},         {"ptd", try_ptd},
      {"csv", try_csv},           {"json_tensors", try_json_tensors},
      {"image", try_image},       {"labels", try_labels},
      {"gguf", try_model},        {"genai", try_model}};
  static const char* const kName = std::getenv("PARSER");
  static const auto kChosen = kParsers.at(kName != nullptr ? kName : "");
  try {
    kChosen({reinterpret_cast<const char*>(data), size});
  } catch (const nnlap::Error& error) {
    require(!error.message().empty());
  }
  return 0;
}
