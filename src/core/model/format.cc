#include "core/model/format.h"

#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/vmfb/reader.h"

namespace nnlap {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kFlatBufferIdentifierOffset = 4;

// Protocol buffers have no signature, but writers put field 1, ONNX's ir_version, first.
constexpr std::string_view kOnnxFirstTag = "\x08";

struct Impostor {
  std::size_t offset;
  std::string_view signature;
  std::string_view description;
  std::string_view hint;
};

constexpr std::string_view kExport = "export the model as .tflite or .onnx";
constexpr std::string_view kUnpack = "unpack it and name the model inside";
constexpr std::string_view kDownload = "download the raw file, not the page that shows it";

constexpr auto kImpostors = std::to_array<Impostor>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"},
    {0, "PK\x03\x04", "a zip archive (as PyTorch and Keras files are)", kExport},
    {0, "\x1f\x8b", "a gzip file", kUnpack},
    {0, "\x89HDF", "an HDF5 file", kExport},
    {0, "GGUF", "a GGUF file", kExport},
    {0, "\x93NUMPY", "a NumPy array", "name the model first, and give arrays with --input"},
    {0, "<!DOCTYPE", "a web page", kDownload},
    {0, "<!doctype", "a web page", kDownload},
    {0, "<html", "a web page", kDownload},
    {0, "<?xml", "an XML file", kExport},
    {4, "ORTM", "in ONNX Runtime's own .ort format", "name the .onnx file that it was made from"},
    {8, R"({")"sv, "a safetensors file, with weights but no graph", kExport},
});

}  // namespace

std::string_view name_of(ModelFormat format) {
  constexpr auto kNames = std::to_array<std::string_view>({"tflite", "onnx", "circle", "vmfb"});
  return kNames.at(static_cast<std::size_t>(format));
}

ModelFormat identify_format(std::span<const std::byte> bytes) {
  if (bytes.empty()) throw usage_error("the file is empty");
  const auto has = [text = as_text(bytes)](std::size_t offset, std::string_view signature) {
    return offset <= text.size() && text.substr(offset).starts_with(signature);
  };
  if (has(kFlatBufferIdentifierOffset, "TFL3")) return ModelFormat::kTflite;
  if (has(kFlatBufferIdentifierOffset, "CIR0")) return ModelFormat::kCircle;
  if (vmfb::find_module(bytes)) return ModelFormat::kVmfb;
  for (const Impostor& impostor : kImpostors) {
    if (has(impostor.offset, impostor.signature)) {
      throw usage_error("this is {}, not a model that nnlap can read", impostor.description)
          .with_hint(std::string(impostor.hint));
    }
  }
  if (has(0, kOnnxFirstTag)) return ModelFormat::kOnnx;
  throw usage_error("this is not a model that nnlap can read")
      .with_hint("it reads .tflite, .onnx, .circle, .vmfb, .mlir and nnpackages");
}

}  // namespace nnlap
