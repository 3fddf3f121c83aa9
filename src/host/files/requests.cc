#include "host/files/requests.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "host/accuracy/score_command.h"
#include "host/inputs/sample_files.h"
#include "host/inputs/tokenizer.h"
#include "host/tuner/folder.h"
#include "host/workload/workload.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// For words that may or may not be paths.
void read_if_file(Footprint& footprint, const fs::path& word, std::string role) {
  std::error_code not_a_path;
  if (is_regular_file(word, not_a_path)) footprint.reads(word, std::move(role));
}

// The backends of a race may share one cache. A path whose folder is not here is a device's.
void add_cache(Footprint& footprint, const std::string& flag, const fs::path& path) {
  const auto is_it = [&](const OutputFile& file) { return file.flag == flag && file.path == path; };
  std::error_code absent;
  if (exists(absolute(path).parent_path(), absent) && std::ranges::none_of(footprint.files, is_it))
    footprint.writes(flag, path, Content::kData);
}

void add_existing_paths(const TensorSource& source, std::vector<fs::path>& paths) {
  if (const auto* const literal = std::get_if<TensorLiteral>(&source)) {
    std::ranges::move(paths_in_literal(literal->text), std::back_inserter(paths));
  } else if (std::error_code absent; fs::exists(std::get<fs::path>(source), absent)) {
    paths.push_back(std::get<fs::path>(source));
  }
}

// Protecting the files of every reading of a request costs less than opening the model.
void add_tensors(Footprint& footprint, std::string_view flag,
                 std::span<const TensorRequest> requests) {
  for (const TensorRequest& request : requests) {
    std::vector<fs::path> paths;
    if (request.unnamed) add_existing_paths(*request.unnamed, paths);
    for (const auto& reading : request.named) add_existing_paths(reading.value, paths);
    for (const fs::path& path : std::set(paths.begin(), paths.end()))
      footprint.reads(path, fmt::format("given to {}", flag), Reading::Kind::kSamples);
  }
}

void add_accuracy(Footprint& footprint, const AccuracyRequest& request) {
  if (const auto* const file = request.labels ? std::get_if<fs::path>(&*request.labels) : nullptr)
    footprint.reads(*file, "given to --labels");
  const auto [folder, typed] = accuracy::ScoreCommand::parse(request.score_command);
  // A name in quotes may hold any of the other marks.
  std::set<std::string_view> words;
  for (const char* marks : {" \t\n'\"=<;&|()", "'\""}) {
    for (const std::string_view word : tokens(typed, marks)) words.insert(word);
  }
  for (const std::string_view word : words)
    read_if_file(footprint, fs::path(folder) / word, "part of the command of --score");
}

// Only a model's ports tell where NAME=FILE divides. The ports of MLIR are not known before
// compiling, but their names hold no slash.
std::vector<TensorSpec> ports_to_dump(const ModelRequest& model, Side side,
                                      const DumpRequest& request) {
  if (request.named.empty()) return {};
  if (const std::optional<Workload> workload = peek_at_workload(model.path, model.signature)) {
    if (side == Side::kOutput) return workload->outputs();
    std::vector<TensorSpec> inputs = workload->inputs();
    std::ranges::copy(workload->parts.front().signature.optional_inputs,
                      std::back_inserter(inputs));
    return inputs;
  }
  const std::string name = request.named.front().port.text();
  return {{.name = contains(name, "/") ? "" : name}};
}

void add_dumps(Footprint& footprint, const char* flag, const ModelRequest& model, Side side,
               std::span<const DumpRequest> requests) {
  for (const DumpRequest& request : requests) {
    const std::vector<TensorSpec> specs = ports_to_dump(model, side, request);
    const DumpTarget target = resolve_dump(request, {side, specs});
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
  for (const std::string& library : backend.operator_libraries)
    read_if_file(footprint, library, "a library of operators");
  for (const auto& [key, value] : backend.settings) {
    const std::string role = "given to set." + key;
    if (key == "dispatch_dir" || key == "compiler_plugin_dir") {
      footprint.reads(value, role);
    } else if (key == "weight_cache_file_path") {
      add_cache(footprint, "set." + key, value);
    } else {
      read_if_file(footprint, value, role);
    }
  }
}

void add_paths(Footprint& footprint, const RunRequest& request) {
  footprint.reads_model(request.model.path);
  add_tensors(footprint, "--input", request.inputs.values);
  if (!request.inputs.values.empty())
    footprint.reads(find_tokenizer(request.model.path), "the model's tokenizer");
  add_tensors(footprint, "--expect", request.outputs.expected);
  add_accuracy(footprint, request.outputs.accuracy);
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
  footprint.writes_into("--export", request.export_folder,
                        {"settings.json", "segment_*", "run.py", "engines", "vectors"});
  footprint.writes_into("--costs", request.cost_folder, {std::string(32, '?') + ".json"});
}

void add_paths(Footprint& footprint, const TuneRequest& request) {
  add_paths(footprint, request.comparison);
  footprint.writes_into("--output", request.folder,
                        tuned_entries(request.comparison.models.front()));
}

void add_paths(Footprint& footprint, const GenerateRequest& request) {
  add_paths(footprint, request.comparison);
  footprint.reads(request.tokenizer, "given to --tokenizer");
  footprint.reads(request.quality.text_file, "given to --text");
  for (const std::string& model : request.comparison.models) {
    footprint.reads(find_tokenizer(model), "the model's tokenizer");
    read_if_file(footprint, fs::path(model).replace_filename("config.json"),
                 "the model's configuration");
  }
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
