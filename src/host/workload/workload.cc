#include "host/workload/workload.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/model/genai/reader.h"
#include "core/model/read.h"
#include "host/archive/zip.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// A folder for ONNX Runtime GenAI is read through its configuration.
std::string model_file_in(const std::string& path) {
  std::error_code absent;
  const fs::path config = fs::path(path) / genai::kConfigName;
  return is_regular_file(config, absent) ? config.string() : path;
}

Part read_part(const std::string& path, const std::string& signature) {
  Part part{read_model(path), {}};
  part.signature = in_context(path, [&] { return part.model.signature(signature); });
  return part;
}

// Where in a zip its package starts: zipping a folder puts everything one level down.
std::optional<fs::path> package_root_in(const ZipReader& archive) {
  for (const ZipReader::Entry& entry : archive.entries()) {
    if (("/" + entry.name).ends_with("/metadata/MANIFEST")) {
      return fs::path(entry.name).parent_path().parent_path();
    }
  }
  return std::nullopt;
}

// The folder of the package at `path`, if that is one.
std::optional<fs::path> find_package(const fs::path& path, TemporaryFolder& scratch) {
  std::error_code unreadable;
  if (is_directory(path, unreadable)) return path;
  const MappedFile file(path);
  const FormatTraits* const named = format_with_extension(extension_of(path));
  if (!as_text(file.bytes()).starts_with("PK") || (named != nullptr && named->is_zip))
    return std::nullopt;
  const ZipReader archive(path);
  const auto root = package_root_in(archive);
  if (!root) return std::nullopt;
  archive.extract_to(scratch.path() / "package");
  return scratch.path() / "package" / *root;
}

const TensorSpec& port_spec(const Workload& workload, Port port, bool input) {
  const Signature& signature = workload.parts[port.segment].signature;
  const auto& specs = input ? signature.inputs : signature.outputs;
  if (port.index < specs.size()) return specs[port.index];
  throw usage_error("'{}' dangles: that model has only {}", format_port(port),
                    count_of(std::ssize(specs), input ? "input" : "output"));
}

void check_link(const Workload& workload, const Link& link) {
  const TensorSpec& from = port_spec(workload, link.from, false);
  const TensorSpec& to = port_spec(workload, link.to, true);
  if (from.type != to.type ||
      (from.has_fixed_shape() && to.has_fixed_shape() && from.shape != to.shape)) {
    throw usage_error("'{}' is {} {}, but it is connected to '{}', which needs {} {}",
                      format_port(link.from), name_of(from.type), from.shape_text(),
                      format_port(link.to), name_of(to.type), to.shape_text());
  }
}

void check_wiring(const Workload& workload) {
  const Wiring& wiring = workload.wiring;
  const std::size_t count = workload.parts.size();
  if (wiring.outputs.empty()) throw usage_error("it lists no 'pkg-outputs'");
  for (const Port port : wiring.inputs) port_spec(workload, port, true);
  for (const Port port : wiring.outputs) port_spec(workload, port, false);
  for (const Link& link : wiring.links) check_link(workload, link);

  const std::vector<std::size_t> order = wiring.run_order(count);
  for (const Link& link : wiring.links) {
    if (std::ranges::count(order, link.from.segment) != 0) continue;
    throw usage_error("'model-connect' has a cycle, at or before '{}' to '{}'",
                      format_port(link.from), format_port(link.to));
  }
  for (std::size_t segment = 0; segment < count; ++segment) {
    for (std::size_t index = 0; index < workload.parts[segment].signature.inputs.size(); ++index) {
      const Port port{segment, index};
      const auto sources = std::ranges::count(wiring.inputs, port) +
                           std::ranges::count(wiring.links, port, &Link::to);
      if (sources == 0) {
        throw usage_error(
            "input '{}' dangles: neither 'pkg-inputs' nor 'model-connect' supplies it",
            format_port(port));
      }
      if (sources > 1) throw usage_error("input '{}' is supplied twice", format_port(port));
    }
  }
}

void load_package(Workload& workload, const fs::path& root, const std::string& signature) {
  const Manifest& manifest = workload.package.emplace(read_manifest(root));
  workload.format = "nnpackage";
  // Before version 1.3, only the first model runs.
  for (const fs::path& model :
       std::span(manifest.models).first(manifest.wiring ? manifest.models.size() : 1)) {
    const FormatTraits& traits =
        traits_of(workload.parts.emplace_back(read_part(model, signature)).model.format);
    if (traits.holds_machine_code) {
      throw usage_error("{} is {}, which holds machine code", model.filename().string(),
                        traits.description)
          .with_hint("if you trust it, name that file itself");
    }
    for (const MappedFile& weights : workload.parts.back().model.weight_files) {
      if (!lies_in(weights.path(), root))
        throw usage_error("the weights file {} leads out of the package", weights.path());
    }
  }
  if (!manifest.wiring) return;
  workload.wiring = *manifest.wiring;
  in_context("metadata/MANIFEST", [&] { check_wiring(workload); });
}

}  // namespace

std::vector<TensorSpec> Workload::inputs() const {
  std::vector<TensorSpec> specs;
  for (const Port port : wiring.inputs) specs.push_back(port_spec(*this, port, true));
  return specs;
}

std::vector<TensorSpec> Workload::outputs() const {
  std::vector<TensorSpec> specs;
  for (const Port port : wiring.outputs) specs.push_back(port_spec(*this, port, false));
  return specs;
}

std::string Workload::hash() const {
  if (compilation) return content_hash(std::array{MappedFile(path).bytes()});
  if (parts.size() == 1) return parts.front().model.hash();
  std::vector<std::span<const std::byte>> files;
  for (const Part& part : parts) {
    files.push_back(part.model.file.bytes());
    for (const MappedFile& weights : part.model.weight_files) files.push_back(weights.bytes());
  }
  return content_hash(files);
}

std::int64_t Workload::bytes() const {
  std::int64_t total = 0;
  for (const Part& part : parts) {
    total += std::ssize(part.model.file.bytes());
    for (const MappedFile& weights : part.model.weight_files) total += std::ssize(weights.bytes());
  }
  return total;
}

Workload open_workload(const std::string& path, const std::string& signature,
                       const CompileTarget& target) {
  Workload workload{.path = path};
  const std::string file = model_file_in(path);
  const std::string extension = extension_of(path);
  if (extension == ".mlir" || extension == ".mlirbc") {
    workload.format = "mlir";
    in_context(path, [&] {
      Model module = read_model(workload.compilation.emplace(compile_mlir(path, target)).module);
      workload.parts.push_back({module, module.signature(signature)});
    });
  } else if (const auto root =
                 in_context(path, [&] { return find_package(file, *workload.scratch); })) {
    in_context(path, [&] { load_package(workload, *root, signature); });
  } else {
    workload.format = name_of(workload.parts.emplace_back(read_part(file, signature)).model.format);
  }
  if (workload.wiring.outputs.empty()) {
    const Signature& only = workload.parts.front().signature;
    workload.wiring = Wiring::straight(only.inputs.size(), only.outputs.size());
  }
  return workload;
}

std::optional<Workload> peek_at_workload(const std::string& path, const std::string& signature) {
  if (extension_of(path).starts_with(".mlir")) return std::nullopt;
  try {
    return open_workload(path, signature, {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<fs::path> weight_files_of(const fs::path& model) {
  try {
    if (traits_of(identify_format(MappedFile(model).bytes())).weight_files == WeightFiles::kNone)
      return {};
    std::vector<fs::path> paths;
    for (const MappedFile& file : read_model(model).weight_files) paths.emplace_back(file.path());
    return paths;
  } catch (const Error&) {
    return {};
  }
}

Workload with_free_inputs(Workload workload, std::span<const std::size_t> inputs) {
  if (inputs.empty()) return workload;
  auto& [model, signature] = workload.parts.front();
  const auto set_free = [](TensorSpec& spec) {
    if (spec.shape) std::ranges::fill(*spec.shape, kFreeDimension);
  };
  for (const std::size_t input : inputs) set_free(signature.inputs[input]);
  std::ranges::for_each(signature.outputs, set_free);
  for (Value& value : model.values) {
    if (!value.constant) set_free(value.spec);
  }
  return workload;
}

}  // namespace nnlap
