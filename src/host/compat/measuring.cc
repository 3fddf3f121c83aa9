#include "host/compat/measuring.h"

#include <map>
#include <set>

#include "core/base/atomic_file.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/base/text.h"
#include "host/commands/compare.h"
#include "host/commands/run.h"
#include "host/files/requests.h"
#include "host/generator/generator.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/messages.h"
#include "host/report/text/escapes.h"
#include "host/report/traces/tracer.h"

namespace nnlap::compat {
namespace {

constexpr std::int64_t kMostTracedEvents = 1'000'000;

class QueueNotes : public Observer {
 public:
  void on_kit(std::string_view news) override { note(news); }
  void on_queued(std::string_view reason) override { note(reason); }
};

class QueueNotesAndLogs : public QueueNotes {
 public:
  void on_log(std::string_view text) override { write_to_stderr(printable_lines(text)); }
};

// Our flags are not the tool's.
bool names_a_flag(std::string_view advice) {
  return contains(advice, "--") || contains(advice, " -b");
}

Result sole_result(Findings findings, const TimingRequest& timing) {
  Result& result = findings.results.front();
  if (result.error)
    throw names_a_flag(result.error->hint()) ? result.error->with_hint("") : *result.error;
  if (result.status == Status::kInterrupted) throw Interrupted();
  // How many runs there are is the script's choice, and they may include its warm-up.
  std::erase_if(result.notices.warnings, [&](const Warning& warning) {
    const bool is_of_trend =
        warning.code == WarningCode::kDrift || warning.code == WarningCode::kNoisy;
    return warning.code == WarningCode::kFewSamples || (is_of_trend && timing.warmup == 0);
  });
  for (Warning& warning : result.notices.warnings) {
    if (names_a_flag(warning.remedy)) warning.remedy.clear();
  }
  tell([&](Page& page) { write_messages(page, findings); });
  if (result.notices.has(WarningCode::kDumpFailed)) throw usage_error("the outputs were not saved");
  return std::move(result);
}

}  // namespace

RunRequest make_request(const std::string& model) {
  static QueueNotes observer;
  RunRequest request{.model = {model}, .cooling = {.on = false}, .observer = &observer};
  if (const auto device = read_variable("NNLAP_DEVICE"))
    request.runner.device = in_context("NNLAP_DEVICE", [&] { return parse_device(*device); });
  return request;
}

void show_engine_logs(RunRequest& request) {
  static QueueNotesAndLogs observer;
  request.observer = &observer;
}

Workload open_model(const RunRequest& request) {
  return open_workload(request.model.path, request.model.signature,
                       {describe_device(allowed_cpus())});
}

Footprint footprint_of(const RunRequest& request, const Flags& flags) {
  Footprint footprint;
  add_paths(footprint, request);
  for (const std::string& path : flags.flag_files()) footprint.reads(path, "a flag file");
  return footprint;
}

void set_shape(RunRequest& request, const Workload& workload, std::size_t input, const Shape& shape,
               std::vector<ShapeSweep>& shapes) {
  const std::vector<TensorSpec> inputs = workload.inputs();
  if (input >= inputs.size()) throw usage_error("the model has no input {}", input);
  if (!inputs[input].admits(shape) && workload.parts.size() == 1 &&
      workload.parts.front().model.format == ModelFormat::kTflite)
    request.model.freed_inputs.push_back(input);
  shapes.push_back({PortSelector::at(input), {shape}});
}

Result measure(RunRequest request, const std::optional<BackendSpec>& backend) {
  LossObserver link(*request.observer);
  request.observer = &link;
  Findings findings = run_model(request, backend);
  if (link.loss()) throw DeviceLost(*link.loss());
  return sole_result(std::move(findings), request.timing);
}

Result profile(RunRequest request, const std::optional<BackendSpec>& backend, TraceSink* sink) {
  LossObserver link(*request.observer);
  request.observer = &link;
  Tracer tracer(link, {sink}, kMostTracedEvents);
  if (sink != nullptr) request.observer = &tracer;
  request.outputs.dumps.clear();
  request.input_dumps.clear();
  ComparisonRequest comparison{request, {request.model.path}};
  if (backend && request.placing.plans.empty()) comparison.backends = {*backend};
  Findings findings = profile_models(comparison, Rooflines::kLeftOut);
  if (link.loss()) throw DeviceLost(*link.loss());
  return sole_result(std::move(findings), request.timing);
}

Result measure(GenerateRequest request, std::set<std::string>& said) {
  RunRequest& common = request.comparison.common;
  LossObserver link(*common.observer);
  common.observer = &link;
  Findings findings = generate(request);
  if (link.loss()) throw DeviceLost(*link.loss());
  if (findings.results.empty()) throw Interrupted();
  Notices& notices = findings.results.front().notices;
  const auto was_said = [&](const std::string& text) { return !said.insert(text).second; };
  std::erase_if(notices.notes, was_said);
  std::erase_if(notices.warnings,
                [&](const Warning& warning) { return was_said(warning.message); });
  return sole_result(std::move(findings), common.timing);
}

std::vector<Nanoseconds> every_run(const Result& result) {
  std::vector<Nanoseconds> times{result.find(Phase::kFirstRun)->time};
  times.insert(times.end(), result.timing->samples.begin(), result.timing->samples.end());
  return times;
}

std::filesystem::path StandIns::for_reading(const std::string& path, std::string_view extension) {
  if (extension_of(path) == extension) return path;
  if (!std::filesystem::exists(path)) throw usage_error("there is no file {}", path);
  std::filesystem::path link =
      folder_.path() /
      fmt::format("{}-{}{}", count_++, std::filesystem::path(path).filename().string(), extension);
  create_symlink(std::filesystem::absolute(path), link);
  return link;
}

DumpRequest StandIns::for_writing(const std::string& flag, const std::string& path,
                                  std::string_view extension) {
  if (path.empty()) throw BadFlag(usage_error("{} needs a file", flag));
  written_.push_back({flag, path, folder_.path() / fmt::format("{}{}", count_++, extension)});
  return DumpRequest::to_any(written_.back().stand_in);
}

void StandIns::add_paths(Footprint& footprint) const {
  std::set<std::pair<std::string, std::string>> outputs;
  for (const StandIn& written : written_) outputs.emplace(written.flag, written.path);
  for (const auto& [flag, path] : outputs) footprint.writes(flag, path, Content::kData);
}

void StandIns::deliver() const {
  std::map<std::string, std::string> contents;
  for (const auto& [flag, path, stand_in] : written_)
    contents[path] += as_text(MappedFile(stand_in).bytes());
  for (const auto& [path, bytes] : contents) replace_file(path, bytes);
}

void note(std::string_view text) {
  tell([&](Page& page) { write_note(page, text); });
}

void warn(std::string_view text) {
  tell([&](Page& page) { page.add("warning: ", Tone::kCaution).line(text); });
}

}  // namespace nnlap::compat
