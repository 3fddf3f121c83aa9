#include "host/files/recognition.h"

#include <algorithm>
#include <array>

#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/own_mark.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "core/model/format.h"
#include "core/model/genai/reader.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "host/archive/zip.h"
#include "host/workload/workload.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// Enough to hold a document's first keys.
constexpr std::size_t kOpeningBytes = 512;
constexpr std::size_t kSniffedBytes = 1U << 16U;

constexpr char kOnnxStart = '\x08';  // The tag of its first field.

struct Magic {
  std::size_t offset;
  std::string_view start;
  std::string_view later;  // Where other files start alike, what only a model goes on to say.
};

// Of models that the table of formats does not know.
constexpr auto kForeignMagics = std::to_array<Magic>({
    {0, "GGUF"},
    {0, "ML\xefR"},
    {8, "{\"", "data_offsets"},  // safetensors.
    {0, "\x89HDF", "keras_version"},
});

template <typename Test>
bool contents_pass(const fs::path& path, const Test& test) {
  try {
    return test(as_text(MappedFile(path).bytes()));
  } catch (const Error&) {
    return false;
  }
}

// Protocol buffers have no magic. A TensorProto is told by its field 2, which is a number.
bool is_protobuf_model(std::string_view contents, const fs::path& path) {
  if (contents.empty() || onnx::find_field(contents, onnx::ModelField::kProducer).is_varint)
    return false;
  return extension_of(path) == ".pb" ||
         (contents.starts_with(kOnnxStart) &&
          !onnx::find_field(contents, onnx::ModelField::kGraph).bytes.empty());
}

// An nnpackage, or a PyTorch or Keras model.
bool is_zipped_model(const fs::path& path) {
  return std::ranges::any_of(ZipReader(path).entries(), [](const ZipReader::Entry& entry) {
    return entry.name.ends_with("metadata/MANIFEST") || entry.name.ends_with("/data.pkl") ||
           entry.name.ends_with("model.weights.h5");
  });
}

}  // namespace

bool has_model_extension(const fs::path& path) {
  constexpr std::string_view kForeignExtensions =
      ".onnx_data .mlir .mlirbc .gguf .safetensors .keras";
  const std::string extension = extension_of(path);
  if (extension == ".xml") return false;  // Too much else has it.
  return format_with_extension(extension) != nullptr ||
         std::ranges::count(tokens(kForeignExtensions), extension) != 0;
}

bool is_model(const fs::path& path) {
  return contents_pass(path, [&](std::string_view contents) {
    const std::string_view head = contents.substr(0, kSniffedBytes);
    const auto fits = [&](const Magic& magic) {
      return magic.offset < head.size() && head.substr(magic.offset).starts_with(magic.start) &&
             contains(head, magic.later);
    };
    if (has_model_extension(path) || path.string().ends_with("metadata/MANIFEST") ||
        std::ranges::any_of(kForeignMagics, fits) ||
        format_by_magic(std::as_bytes(std::span(contents))) != nullptr)
      return true;
    return head.starts_with("PK") ? is_zipped_model(path) : is_protobuf_model(contents, path);
  });
}

bool is_weights_of_neighbour(const fs::path& path) {
  if (extension_of(path) == ".bin" && is_model(fs::path(path).replace_extension(".xml")))
    return true;
  const auto is_it = [&](const fs::path& weights) {
    std::error_code absent;
    return fs::equivalent(weights, path, absent);
  };
  const auto names_it = [&](const fs::path& model) {
    return std::ranges::any_of(weight_files_of(model), is_it);
  };
  return std::ranges::any_of(all_formats(), [&](const FormatTraits& traits) {
    const std::string pattern = traits.format == ModelFormat::kGenai
                                    ? std::string(genai::kConfigName)
                                    : fmt::format("*{}", traits.extension);
    return traits.weight_files != WeightFiles::kNone &&
           std::ranges::any_of(find_matches(path.parent_path(), pattern), names_it);
  });
}

bool is_binary(const fs::path& path) {
  return contents_pass(path, [](std::string_view contents) {
    // The controls from BEL to CR, and ESC, turn up in logs. An ONNX model starts with one of them.
    return contents.starts_with(kOnnxStart) ||
           std::ranges::any_of(contents.substr(0, kSniffedBytes), [](unsigned char byte) {
             return byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\x1b');
           });
  });
}

bool is_own_output(const fs::path& path) {
  return has_own_mark(path) || contents_pass(path, [](std::string_view contents) {
           const std::string_view opening = contents.substr(0, kOpeningBytes);
           return (opening.starts_with('{') && contains(opening, "\"nnlap")) ||
                  (opening.starts_with("<!DOCTYPE html>") &&
                   contains(contents.substr(0, kSniffedBytes), "<header><span>nnlap "));
         });
}

bool is_diff_document(const fs::path& path) {
  return is_own_output(path) && contents_pass(path, [](std::string_view contents) {
           return contains(contents.substr(0, kOpeningBytes), "\n  \"diff\": {");
         });
}

}  // namespace nnlap
