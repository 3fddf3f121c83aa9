#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/tensor/tensor_spec.h"

// The table of model formats. Code outside a format's folder asks `traits_of` what a format is
// like, and names a format only where that very format is meant. The rows are in format.cc, which
// does not compile while an enumerator has no row or a row leaves out a field.
namespace nnlap {

class MappedFile;
struct DecoderFacts;
struct Model;
struct Segment;
struct Signature;

// kCount is not a format, and stays last.
enum class ModelFormat : std::uint8_t {
  kTflite,
  kOnnx,
  kCircle,
  kVmfb,
  kOrt,
  kOpenvinoIr,
  kPte,
  kGguf,
  kGenai,
  kCount
};

// How a format's operators and inner tensors are to be understood, and cut.
struct GraphTraits {
  // False for a format whose operators nnlap cannot see. Such a model runs, and has no census,
  // cuts or reference.
  bool present;

  // Completes `specs`, which has every value of the model, for these shapes of the inputs.
  void (*infer_shapes)(const Model& model, const Signature& signature,
                       std::span<const Shape> input_shapes, std::span<TensorSpec> specs);

  // A segment's cut as a file of the same format, with the weights that the cut uses. Null for a
  // format that nnlap does not write.
  std::string (*write_cut)(const Model& model, const Segment& segment);

  // A fixed inner shape in the file holds in every run. Otherwise stored shapes hold only for the
  // inputs' declared shapes, and may be stale behind an operator whose data decides a shape.
  bool shapes_are_binding;
  bool omits_inner_types;  // A tensor's type may be unknown until an engine tells it.
  bool shapes_are_i32;     // An i32 constant without a scale is a shape or an axis, not a weight.
  bool uint8_is_a_scheme;  // Otherwise signed and unsigned tensors mix, and both count as int8.
  bool is_engines_own;     // An engine wrote it, and no setting of that engine gives other kernels.
};

// How a model's weights lie in other files. These are named by relative paths, so such a model must
// stay in its folder.
enum class WeightFiles : std::uint8_t {
  kNone,
  kNamed,         // The model names them.
  kNamedForHome,  // As kNamed, but only the format's home engine reads them.
  kNamesake,      // One file, with the model's name and the extension .bin.
};

// How a file is turned into another format, for engines that do not open the file's own.
struct Rewrite {
  ModelFormat target;
  std::string (*convert)(std::span<const std::byte> file);

  // Whether even an engine that opens the file's own format must be given the rewritten file.
  bool (*is_forced)(const Model& model, const Signature& signature);
  std::string_view hint;  // For a model that `convert` refuses.
};

// The tool that turns a file into MLIR for IREE's compiler.
enum class MlirImporter : std::uint8_t { kNone, kOnnx, kTosa };

struct FormatTraits {
  ModelFormat format;
  std::string_view name;         // In results, plans and the manifest of engines.
  std::string_view extension;    // With its dot. Empty for a folder.
  std::string_view description;  // As in "this file is ...".

  bool (*matches)(std::span<const std::byte> file);
  bool has_magic;  // Otherwise other files pass `matches` too, so it is tried last.
  Model (*read)(const MappedFile& file);

  bool is_zip;  // A zip archive with this extension is not taken for a package.
  WeightFiles weight_files;
  bool holds_machine_code;  // A package, which is someone else's file, may not contain one.

  GraphTraits graph;
  const Rewrite* rewrite;  // May be null.
  MlirImporter importer;

  // Null if nnlap cannot generate from this format. Refuses a model that is no decoder.
  DecoderFacts (*describe_decoder)(const Model& model);
  bool only_generates;  // Its engine takes tokens and no tensors.
};

std::span<const FormatTraits> all_formats();
const FormatTraits& traits_of(ModelFormat format);

// Refuses a name that no row has.
const FormatTraits& traits_named(std::string_view name);

// Null if no format has this extension.
const FormatTraits* format_with_extension(std::string_view extension);

// Null unless the bytes have a format's magic.
const FormatTraits* format_by_magic(std::span<const std::byte> bytes);

inline std::string_view name_of(ModelFormat format) { return traits_of(format).name; }
inline bool has_graph(ModelFormat format) { return traits_of(format).graph.present; }
inline bool can_be_cut(ModelFormat format) { return traits_of(format).graph.write_cut != nullptr; }

// ".tflite, .onnx, ...", for help and hints: the formats that take tensors.
std::string list_model_extensions();

// Tells the format from the contents, never from the file's name. For anything else, the error
// says what the file appears to be.
ModelFormat identify_format(std::span<const std::byte> bytes);

}  // namespace nnlap
