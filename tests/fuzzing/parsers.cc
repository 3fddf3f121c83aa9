#include "parsers.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/folders.h"
#include "core/base/text.h"
#include "core/cutting/assemble.h"
#include "core/cutting/sub_model.h"
#include "core/model/behaviour.h"
#include "core/model/census.h"
#include "core/model/gguf/decoder.h"
#include "core/model/onnx/external_data.h"
#include "core/model/pte/weight_files.h"
#include "core/model/read.h"
#include "core/model/tflite/external_buffers.h"
#include "core/plan/plan_file.h"
#include "core/protocol/frame.h"
#include "core/protocol/messages.h"
#include "host/history/diff.h"
#include "host/inputs/classes.h"
#include "host/inputs/role_finder.h"
#include "host/inputs/text_samples.h"
#include "host/planner/exec_time.h"
#include "host/report/documents/html/html.h"
#include "host/result/json.h"
#include "host/tensor_files/literal.h"
#include "host/tensor_files/npy.h"
#include "host/tensor_files/picture.h"
#include "host/workload/workload.h"

namespace nnlap::fuzzing {
namespace {

namespace fs = std::filesystem;

std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

MemoryFile file_of(std::string_view bytes) {
  MemoryFile file("fuzzed");
  file.append(bytes_of(bytes));
  return file;
}

fs::path scratch_file(const fs::path& name, std::string_view bytes) {
  static TemporaryFolder folder;
  const fs::path path = folder.path() / name;
  create_directories(path.parent_path());
  std::ofstream(path) << bytes;
  return path;
}

// What we wrote ourselves may not be refused.
template <typename Read>
auto read_back(const Read& read) noexcept {  // NOLINT(bugprone-exception-escape)
  return read();
}

void require_same(const TensorView& left, const TensorView& right) {
  require(left.type == right.type && left.shape == right.shape);
  require(is_float(left.type) || left.type == ElementType::kBool ||
          std::ranges::equal(left.bytes, right.bytes));
}

void require_indices_in_range(const Model& model) {
  const auto is_value = [&](ValueId id) { return id < model.values.size(); };
  const auto is_operand = [&](ValueId id) { return id == kNoValue || is_value(id); };
  for (const Subgraph& graph : model.subgraphs) {
    require(std::ranges::all_of(graph.inputs, is_value) &&
            std::ranges::all_of(graph.outputs, is_value));
    for (const Operator& op : graph.operators)
      require(std::ranges::all_of(op.inputs, is_operand) &&
              std::ranges::all_of(op.outputs, is_operand));
  }
}

void trace_inputs(const Model& model, const Signature& signature, std::span<const Shape> shapes) {
  const std::array<tracing::EntryPoint, 1> parts{{{&model, &signature}}};
  const Wiring wiring = Wiring::straight(signature.inputs.size(), signature.outputs.size());
  std::vector<tracing::KnownInput> inputs;
  for (const Shape& shape : shapes) inputs.push_back({shape});
  require(RoleFinder(parts, wiring, signature.inputs).find(inputs).roles.size() == shapes.size());
}

// The cutters copy parts of the file that the readers never look at.
void cut_in_half(const Model& model, const Signature& signature, std::span<const Shape> shapes) {
  const CutGraph graph(model, signature, shapes);
  std::vector<std::size_t> units;
  for (std::size_t unit = graph.units().size() / 2; unit < graph.units().size(); ++unit)
    units.push_back(unit);
  if (!units.empty()) standalone_file(model, cut_segment(graph, units, {}));
}

// Each is tried on ports of several kinds, and what it gives must suit them.
template <typename Read>
void try_on_ports(std::string_view bytes, const Read& read) {
  const std::vector<TensorSpec> specs{{"a", ElementType::kF32, Shape{kFreeDimension, 2}},
                                      {"b", ElementType::kI8, Shape{1, 2, 2}},
                                      {"c", ElementType::kString, Shape{kFreeDimension}},
                                      {"d", ElementType::kF16, std::nullopt}};
  const Ports ports{bytes.size() % 2 == 0 ? Side::kInput : Side::kOutput, specs};
  const std::size_t own = bytes.size() / 2 % specs.size();
  looks_like_text(bytes_of(bytes), own + 1, false);
  for (const TensorList& sample : read(decode_text(bytes_of(bytes)), ports, own)) {
    for (const auto& [name, tensor] : sample) {
      const TensorSpec& spec = specs[ports.find(name).value_or(own)];
      require(tensor->type == spec.type &&
              (ports.side == Side::kOutput || spec.admits(tensor->shape)));
    }
  }
}

}  // namespace

void require(bool holds) {
  if (!holds) std::abort();
}

// The model has a weights file beside it, by the name that an IR's has.
void try_model(std::string_view bytes) {
  static const fs::path kWeights = scratch_file("model.bin", std::string(4096, '\1'));
  Model model = read_model(scratch_file(kWeights.stem().concat(".xml"), bytes));
  require_indices_in_range(model);
  const Signature& signature = model.signature("");
  std::vector<Shape> shapes;
  for (const TensorSpec& input : signature.inputs) {
    Shape& shape = shapes.emplace_back(input.shape.value_or(Shape()));
    std::ranges::replace_if(shape, [](std::int64_t size) { return size < 0; }, 1);
  }
  const std::vector<TensorSpec> values = infer_values(model, signature, shapes);
  take_census(model, signature, values);
  analyse_behaviour(model, signature, values);
  trace_inputs(model, signature, shapes);
  if (const Rewrite* const rewrite = traits_of(model.format).rewrite)
    rewrite->convert(bytes_of(bytes));
  if (model.format == ModelFormat::kTflite && !model.weight_files.empty())
    tflite::with_buffers_inside(model);
  if (model.format == ModelFormat::kOnnx && !model.weight_files.empty())
    onnx::with_links_followed(model, bytes);
  if (can_be_cut(model.format)) cut_in_half(model, signature, shapes);
  if (model.format == ModelFormat::kGguf) gguf::tally_weights(model);
  const DecoderFacts facts = describe_decoder(model);
  if (model.format == ModelFormat::kGguf) {
    require(facts.weight_bytes_per_token <= facts.weight_bytes());
    require(std::cmp_less_equal(facts.weight_bytes(), bytes.size()));
  }
}

void try_ptd(std::string_view bytes) {
  GraphAllowance allowance;
  const fs::path program = scratch_file("ptd/model.ptd", bytes).replace_extension(".pte");
  require(pte::find_weight_files(program, {"first.bias"}, allowance).size() == 1);
}

void try_literal(std::string_view text) {
  // One value may fill any size, and '@' reads a file.
  constexpr std::size_t kMostDigits = 4;
  const std::string_view head = text.substr(0, text.find('='));
  const auto digits = std::ranges::count_if(head.substr(0, head.rfind('x') + 1),
                                            [](char c) { return c >= '0' && c <= '9'; });
  if (std::cmp_greater(digits, kMostDigits) || contains(text, "@")) return;
  const HeldTensor tensor =
      parse_literal(text, {.type = ElementType::kI16, .shape = Shape{kFreeDimension, 2}});
  require_same(tensor.view(),
               read_back([&] { return parse_literal(format_literal(tensor.view()), {}); }).view());
}

void try_npy(std::string_view bytes) {
  const Tensor tensor = parse_npy(split_npy(bytes_of(bytes)).back());
  if (tensor.view().type == ElementType::kBF16) return;
  const std::string written = format_npy(tensor.view());
  require_same(tensor.view(), read_back([&] { return parse_npy(bytes_of(written)); }).view());
}

void try_csv(std::string_view bytes) {
  try_on_ports(bytes, [](std::string_view text, const Ports& ports, std::size_t own) {
    Notices notices;
    return samples_in_csv(text, ',', ports, own, notices);
  });
}

void try_labels(std::string_view bytes) {
  const LabelledSamples samples{{"a/1.png", "a/2.png", "b/1.png"}, bytes.size() % 8 == 0, 3};
  Notices notices;
  const std::vector<std::int32_t> classes = classes_of_written(
      labels_in_text(decode_text(bytes_of(bytes)), samples, notices), samples.classes, notices);
  require(classes.size() == samples.names.size() && std::ranges::min(classes) >= 0 &&
          std::ranges::max(classes) < samples.classes);
}

void try_json_tensors(std::string_view bytes) { try_on_ports(bytes, samples_in_json); }

void try_image(std::string_view bytes) {
  const int channels = std::array{1, 3, 4}.at(bytes.size() % 3);
  const Picture picture = decode_picture(bytes_of(bytes), channels, {}, {1'000'000, "pixels"});
  require(!picture.pixels.empty() && picture.pixels.size() == picture.offset(picture.height, 0));
}

void try_frame(std::string_view bytes) {
  // Mutations seldom keep a frame's stated size true, so the bytes are also tried as a payload.
  const MemoryFile file = file_of(bytes);
  lseek(file.descriptor(), 0, SEEK_SET);
  std::vector<std::uint8_t> payload(bytes.begin(), bytes.end());
  if (bytes.starts_with('\0'))
    payload = protocol::read_frame(file.descriptor()).value_or(protocol::Frame()).payload;
  const protocol::Message message = protocol::decode(payload);
  require(read_back([&] { return protocol::decode(protocol::encode(message)); }).index() ==
          message.index());
}

void try_backend(std::string_view text) {
  for (const BackendSpec& spec : parse_backend_sweep(text))
    require(read_back([&] { return parse_backend_spec(spec.text()); }) == spec);
}

void try_plan(std::string_view text) {
  const PlanFile plan = read_plan_file(file_of(text).path(), false);
  const PlanFile again =
      read_back([&] { return read_plan_file(file_of(to_json(plan)).path(), false); });
  require(again.placement.segments.size() == plan.placement.segments.size());
  for (const PlacedSegment& segment : plan.placement.segments) {
    require(segment.backend.library.empty() && segment.backend.settings.empty());
    expand_ranges(segment.operators, 100);
  }
}

void try_result(std::string_view text) {
  const std::array documents{parse_findings(text)};
  require(!to_json(documents.front()).empty() && !to_html(documents).empty());
  for (const CellDiff& cell : diff_results(documents, documents, {}).cells)
    require(!cell.time || !cell.time->regressed);
}

// The package is the folder that PACKAGE names, with this for its manifest.
void try_manifest(std::string_view text) {
  const fs::path root = scratch_file("package/metadata/MANIFEST", text).parent_path().parent_path();
  static const bool kHasModels =
      (fs::copy(std::getenv("PACKAGE"), root,
                fs::copy_options::recursive | fs::copy_options::skip_existing),
       true);
  const Workload workload = open_workload(root, "", {});
  require(kHasModels && workload.outputs().size() == workload.wiring.outputs.size());
  for (const Part& part : workload.parts) require(lies_in(part.model.file.path(), root));
}

void try_exec_time(std::string_view text) {
  const ExecTimes times = ExecTimes::read(file_of(text).path());
  const std::array values{TensorSpec{.type = ElementType::kF32, .shape = Shape{1000}}};
  const auto time = times.time_of({"onert", "cpu", 1}, {.type = "CONV_2D", .inputs = {0}}, values);
  require(time.value_or(0) >= 0);
  const fs::path copy = scratch_file("exec_time.json", "");
  times.write(copy);
  read_back([&] { return ExecTimes::read(copy); });
}

}  // namespace nnlap::fuzzing
