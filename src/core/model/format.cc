#include "core/model/format.h"

#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/decoder_facts.h"
#include "core/model/genai/decoder.h"
#include "core/model/genai/reader.h"
#include "core/model/gguf/decoder.h"
#include "core/model/gguf/reader.h"
#include "core/model/model.h"
#include "core/model/onnx/cut.h"
#include "core/model/onnx/decoder.h"
#include "core/model/onnx/reader.h"
#include "core/model/onnx/shape_inference.h"
#include "core/model/openvino_ir/counterparts.h"
#include "core/model/openvino_ir/reader.h"
#include "core/model/ort_file/to_onnx.h"
#include "core/model/pte/reader.h"
#include "core/model/tflite/cut.h"
#include "core/model/tflite/decoder.h"
#include "core/model/tflite/from_circle.h"
#include "core/model/tflite/reader.h"
#include "core/model/vmfb/reader.h"

namespace nnlap {
namespace {

using namespace std::string_view_literals;

bool has_text_at(std::span<const std::byte> bytes, std::size_t offset, std::string_view text) {
  return offset <= bytes.size() && as_text(bytes).substr(offset).starts_with(text);
}

bool has_flatbuffer_identifier(std::span<const std::byte> bytes, std::string_view identifier) {
  constexpr std::size_t kIdentifierOffset = 4;
  return has_text_at(bytes, kIdentifierOffset, identifier);
}

// The rest of the project leaves fields to their defaults. A row must decide every one.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

constexpr GraphTraits kNoGraph{
    .present = false,
    .infer_shapes = [](const Model&, const Signature&, std::span<const Shape>,
                       std::span<TensorSpec>) {},
    .write_cut = nullptr,
    .shapes_are_binding = false,
    .omits_inner_types = false,
    .shapes_are_i32 = false,
    .uint8_is_a_scheme = true,
    .is_engines_own = true,
};

constexpr GraphTraits kTfliteGraph{
    .present = true,
    .infer_shapes =
        [](const Model&, const Signature& signature, std::span<const Shape> shapes,
           std::span<TensorSpec> specs) { tflite::settle_batch(signature, shapes, specs); },
    .write_cut = tflite::write_cut,
    .shapes_are_binding = false,
    .omits_inner_types = false,
    .shapes_are_i32 = true,
    .uint8_is_a_scheme = true,
    .is_engines_own = false,
};

constexpr GraphTraits kOnnxGraph{
    .present = true,
    .infer_shapes =
        [](const Model& model, const Signature& signature, std::span<const Shape>,
           std::span<TensorSpec> specs) {
          onnx::infer_shapes(model, model.subgraphs[signature.subgraph], specs);
        },
    .write_cut = onnx::write_cut,
    .shapes_are_binding = true,
    .omits_inner_types = true,
    .shapes_are_i32 = false,
    .uint8_is_a_scheme = false,
    .is_engines_own = false,
};

constexpr GraphTraits kOrtGraph{
    .present = true,
    .infer_shapes = kOnnxGraph.infer_shapes,
    .write_cut = nullptr,
    .shapes_are_binding = true,
    .omits_inner_types = true,
    .shapes_are_i32 = false,
    .uint8_is_a_scheme = false,
    .is_engines_own = true,
};

constexpr GraphTraits kIrGraph{
    .present = true,
    .infer_shapes =
        [](const Model& model, const Signature& signature, std::span<const Shape>,
           std::span<TensorSpec> specs) {
          openvino_ir::infer_shapes(model, model.subgraphs[signature.subgraph], specs);
        },
    .write_cut = nullptr,
    .shapes_are_binding = true,
    .omits_inner_types = false,
    .shapes_are_i32 = true,
    .uint8_is_a_scheme = false,
    .is_engines_own = true,
};

constexpr Rewrite kOrtAsOnnx{
    .target = ModelFormat::kOnnx,
    .convert = ort_file::to_onnx,
    .is_forced = [](const Model&, const Signature&) { return false; },
    .hint = "run it on ONNX Runtime, with -b ort",
};

constexpr Rewrite kCircleAsTflite{
    .target = ModelFormat::kTflite,
    .convert = tflite::from_circle,
    .is_forced = tflite::is_outdated_circle,
    .hint = "run it on onert, with -b onert",
};

constexpr auto kFormats = std::to_array<FormatTraits>({
    {
        .format = ModelFormat::kTflite,
        .name = "tflite",
        .extension = ".tflite",
        .description = "a TFLite model",
        .matches = [](auto file) { return has_flatbuffer_identifier(file, "TFL3"); },
        .has_magic = true,
        .read = [](const MappedFile& file) { return tflite::read(file, ModelFormat::kTflite); },
        .is_zip = false,
        .weight_files = WeightFiles::kNamedForHome,
        .holds_machine_code = false,
        .graph = kTfliteGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kTosa,
        .describe_decoder = tflite::describe_decoder,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kOnnx,
        .name = "onnx",
        .extension = ".onnx",
        .description = "an ONNX model",
        // Protocol buffers have no magic, but writers put field 1, ONNX's ir_version, first.
        .matches = [](auto file) { return has_text_at(file, 0, "\x08"); },
        .has_magic = false,
        .read = onnx::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNamed,
        .holds_machine_code = false,
        .graph = kOnnxGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kOnnx,
        .describe_decoder = onnx::describe_decoder,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kCircle,
        .name = "circle",
        .extension = ".circle",
        .description = "a circle model",
        .matches = [](auto file) { return has_flatbuffer_identifier(file, "CIR0"); },
        .has_magic = true,
        .read = [](const MappedFile& file) { return tflite::read(file, ModelFormat::kCircle); },
        .is_zip = false,
        .weight_files = WeightFiles::kNone,
        .holds_machine_code = false,
        .graph = kTfliteGraph,
        .rewrite = &kCircleAsTflite,
        .importer = MlirImporter::kTosa,
        .describe_decoder = nullptr,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kVmfb,
        .name = "vmfb",
        .extension = ".vmfb",
        .description = "an IREE module",
        .matches = [](auto file) { return vmfb::find_module(file).has_value(); },
        .has_magic = true,
        .read = vmfb::read,
        .is_zip = true,
        .weight_files = WeightFiles::kNone,
        .holds_machine_code = true,
        .graph = kNoGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kNone,
        .describe_decoder = nullptr,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kOrt,
        .name = "ort",
        .extension = ".ort",
        .description = "a model in ONNX Runtime's own format",
        .matches = [](auto file) { return has_flatbuffer_identifier(file, "ORTM"); },
        .has_magic = true,
        .read = ort_file::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNone,
        .holds_machine_code = false,
        .graph = kOrtGraph,
        .rewrite = &kOrtAsOnnx,
        .importer = MlirImporter::kOnnx,
        .describe_decoder = onnx::describe_decoder,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kOpenvinoIr,
        .name = "openvino-ir",
        .extension = ".xml",
        .description = "an OpenVINO IR",
        .matches = openvino_ir::matches,
        .has_magic = true,
        .read = openvino_ir::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNamesake,
        .holds_machine_code = false,
        .graph = kIrGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kNone,
        .describe_decoder = onnx::describe_decoder,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kPte,
        .name = "pte",
        .extension = ".pte",
        .description = "an ExecuTorch program",
        .matches = [](auto file) { return has_flatbuffer_identifier(file, "ET12"); },
        .has_magic = true,
        .read = pte::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNamed,
        .holds_machine_code = false,
        .graph = kNoGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kNone,
        .describe_decoder = nullptr,
        .only_generates = false,
    },
    {
        .format = ModelFormat::kGguf,
        .name = "gguf",
        .extension = ".gguf",
        .description = "a GGUF file",
        .matches = [](auto file) { return has_text_at(file, 0, "GGUF"); },
        .has_magic = true,
        .read = gguf::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNamed,
        .holds_machine_code = false,
        .graph = kNoGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kNone,
        .describe_decoder = gguf::describe_decoder,
        .only_generates = true,
    },
    {
        .format = ModelFormat::kGenai,
        .name = "genai",
        .extension = "",
        .description = "a model for ONNX Runtime GenAI",
        .matches = genai::matches,
        .has_magic = true,
        .read = genai::read,
        .is_zip = false,
        .weight_files = WeightFiles::kNamed,
        .holds_machine_code = false,
        .graph = kNoGraph,
        .rewrite = nullptr,
        .importer = MlirImporter::kNone,
        .describe_decoder = genai::describe_decoder,
        .only_generates = true,
    },
});

#pragma GCC diagnostic pop

constexpr bool rows_follow_the_enum() {
  for (std::size_t i = 0; i < kFormats.size(); ++i) {
    if (kFormats[i].format != static_cast<ModelFormat>(i)) return false;
  }
  return kFormats.size() == static_cast<std::size_t>(ModelFormat::kCount);
}
static_assert(rows_follow_the_enum(), "each ModelFormat needs one row, in the enum's order");

const FormatTraits* first_format_where(const auto& holds) {
  for (const FormatTraits& traits : kFormats) {
    if (holds(traits)) return &traits;
  }
  return nullptr;
}

// A file that is often taken for a model that nnlap reads.
struct Impostor {
  std::size_t offset;
  std::string_view signature;
  std::string_view description;
  std::string_view hint;
};

constexpr std::string_view kExport = "export the model as .tflite or .onnx";
constexpr std::string_view kUnpack = "unpack it and name the model inside";
constexpr std::string_view kSaveAsUtf8 = "if it is an OpenVINO IR, save it as UTF-8";
constexpr std::string_view kDownload = "download the raw file, not the page that shows it";

constexpr auto kImpostors = std::to_array<Impostor>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"},
    {0, "PK\x03\x04", "a zip archive (as PyTorch and Keras files are)", kExport},
    {0, "\x1f\x8b", "a gzip file", kUnpack},
    {0, "\x89HDF", "an HDF5 file", kExport},
    {0, "\x93NUMPY", "a NumPy array", "name the model first, and give arrays with --input"},
    {0, "<!DOCTYPE", "a web page", kDownload},
    {0, "<!doctype", "a web page", kDownload},
    {0, "<html", "a web page", kDownload},
    {4, "FT01", "a file of ExecuTorch's weights", "name the .pte file, and keep this beside it"},
    {0, "<?xml", "an XML file whose root is not OpenVINO's <net>", kExport},
    {0, "\xff\xfe", "UTF-16 text", kSaveAsUtf8},
    {0, "\xfe\xff", "UTF-16 text", kSaveAsUtf8},
    {8, R"({")"sv, "a safetensors file, with weights but no graph", kExport},
});

}  // namespace

std::span<const FormatTraits> all_formats() { return kFormats; }

const FormatTraits& traits_of(ModelFormat format) {
  return kFormats.at(static_cast<std::size_t>(format));
}

const FormatTraits& traits_named(std::string_view name) {
  const FormatTraits* const found =
      first_format_where([&](const FormatTraits& traits) { return traits.name == name; });
  if (found == nullptr) throw usage_error("there is no model format named '{}'", name);
  return *found;
}

const FormatTraits* format_with_extension(std::string_view extension) {
  return first_format_where([&](const FormatTraits& traits) {
    return !extension.empty() && traits.extension == extension;
  });
}

const FormatTraits* format_by_magic(std::span<const std::byte> bytes) {
  return first_format_where(
      [&](const FormatTraits& traits) { return traits.has_magic && traits.matches(bytes); });
}

std::string list_model_extensions() {
  std::vector<std::string> extensions;
  for (const FormatTraits& traits : kFormats) {
    if (!traits.only_generates) extensions.emplace_back(traits.extension);
  }
  return join(extensions);
}

ModelFormat identify_format(std::span<const std::byte> bytes) {
  if (bytes.empty()) throw usage_error("the file is empty");
  if (const FormatTraits* const certain = format_by_magic(bytes)) return certain->format;
  for (const Impostor& impostor : kImpostors) {
    if (has_text_at(bytes, impostor.offset, impostor.signature)) {
      throw usage_error("this is {}, not a model that nnlap can read", impostor.description)
          .with_hint(std::string(impostor.hint));
    }
  }
  const FormatTraits* const likely = first_format_where(
      [&](const FormatTraits& traits) { return !traits.has_magic && traits.matches(bytes); });
  if (likely != nullptr) return likely->format;
  throw usage_error("this is not a model that nnlap can read")
      .with_hint(fmt::format("it reads {}, .mlir and nnpackages", list_model_extensions()));
}

}  // namespace nnlap
