#include "host/files/requests.h"

#include "core/base/text.h"
#include "host/inputs/dump.h"
#include "host/workload/workload.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// For words that may or may not be paths.
void read_if_file(Footprint& footprint, const fs::path& word, std::string role) {
  std::error_code not_a_path;
  if (is_regular_file(word, not_a_path)) footprint.reads(word, std::move(role));
}

// Only a model's ports tell where NAME=FILE divides. Those of MLIR are not known until it is
// compiled, but their names hold no slash.
std::vector<TensorSpec> ports_to_dump(const ModelRequest& model, Side side,
                                      const std::string& argument) {
  if (!contains(argument, "=")) return {};
  if (const std::optional<Workload> workload = peek_at_workload(model.path, model.signature))
    return side == Side::kInput ? workload->inputs() : workload->outputs();
  const std::string name(trim(split(argument, '=').front()));
  return {{.name = contains(name, "/") ? "" : name}};
}

void add_dumps(Footprint& footprint, const char* flag, const ModelRequest& model, Side side,
               std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) {
    const std::vector<TensorSpec> specs = ports_to_dump(model, side, argument);
    const DumpTarget target = parse_dump_target(argument, {side, specs});
    if (target.is_folder()) {
      footprint.writes_into(flag, target.path, {target.member("*")});
    } else {
      footprint.writes(flag, target.path, Content::kData);
    }
  }
}

}  // namespace

void add_paths(Footprint& footprint, const BackendSpec& backend) {
  read_if_file(footprint, backend.library, "an engine's library");
  for (const auto& [key, value] : backend.settings) {
    const std::string role = "given to set." + key;
    if (key == "dispatch_dir" || key == "compiler_plugin_dir") {
      footprint.reads(value, role);
    } else {
      read_if_file(footprint, value, role);
    }
  }
}

void add_paths(Footprint& footprint, const RunRequest& request) {
  footprint.reads_model(request.model.path);
  for (const std::string& value : request.inputs.values) footprint.reads_tensors("--input", value);
  for (const std::string& value : request.outputs.expected)
    footprint.reads_tensors("--expect", value);
  for (const PlaceRule& rule : request.placing.rules) add_paths(footprint, rule.backend);
  for (const NamedPlan& plan : request.placing.plans) {
    footprint.reads(plan.path, "a plan to run");
    for (const PlacedSegment& segment : plan.file.placement.segments)
      add_paths(footprint, segment.backend);
  }
  if (const Device& device = request.runner.device; device.kind == Device::Kind::kCommand) {
    for (const std::string_view word : tokens(device.target, " '\"")) {
      if (contains(word, "/")) read_if_file(footprint, word, "part of the device's command");
    }
  }
  add_dumps(footprint, "--dump-inputs", request.model, Side::kInput, request.input_dumps);
  add_dumps(footprint, "--dump", request.model, Side::kOutput, request.outputs.dumps);
}

void add_paths(Footprint& footprint, const ComparisonRequest& request) {
  for (const std::string& model : request.models) footprint.reads_model(model);
  for (const BackendSpec& backend : request.backends) add_paths(footprint, backend);
  add_paths(footprint, request.common);
}

void add_paths(Footprint& footprint, const PlanRequest& request) {
  add_paths(footprint, request.comparison);
  // --write-exec-time adds to its file, which may therefore be the one that is read.
  if (std::error_code absent; !fs::equivalent(request.exec_time_in, request.exec_time_out, absent))
    footprint.reads(request.exec_time_in, "an exec_time file");
  footprint.writes("--write-exec-time", request.exec_time_out);
  footprint.writes_into("--export", request.export_folder, {"settings.json", "segment_*"});
  footprint.writes_into("--costs", request.cost_folder, {std::string(32, '?') + ".json"});
}

void add_paths(Footprint& footprint, const ExecRequest& request) {
  add_paths(footprint, request.common);
  add_paths(footprint, request.compiler);
  for (const std::string& path : request.pushed) footprint.reads(path, "given to --push");
  for (const std::string& model : request.compiled) footprint.reads_model(model);
  if (contains(request.command.front(), "/"))
    read_if_file(footprint, request.command.front(), "the program");
  read_if_file(footprint, request.capture_tool, "the capture tool");
  for (const fs::path file : request.pulled) {
    if (!file.has_filename()) throw usage_error("--pull: '{}' names no file", file.string());
    footprint.writes("--pull", file.filename(), Content::kData);
  }
  footprint.writes("--capture", request.capture, Content::kData);
}

}  // namespace nnlap
