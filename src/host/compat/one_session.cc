#include "host/compat/one_session.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/plan/litert_interpreter.h"
#include "host/compat/flags.h"
#include "host/compat/measuring.h"
#include "host/compat/one_backends.h"
#include "host/planner/exec_time.h"
#include "host/planner/planner.h"
#include "host/report/documents/dot.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/run_report.h"
#include "host/report/text/phrases.h"
#include "host/report/traces/chrome_trace.h"

namespace nnlap::compat {
namespace {

constexpr const char* kExecTimeFile = "exec_time.json";
constexpr const char* kGraphFile = "after_lower_subg-0.dot";

bool logs(const OneSettings& settings) {
  return settings.is_on("ONERT_LOG_ENABLE") || settings.is_on("ENABLE_LOG");
}

bool draws(const OneSettings& settings) {
  return settings.find_number("GRAPH_DOT_DUMP").value_or(0) > 0;
}

std::optional<std::string> trace_file(const OneSettings& settings) {
  if (auto path = settings.find("TRACE_FILEPATH")) return path;
  if (!settings.is_on("TRACING_MODE")) return std::nullopt;
  return settings.find("WORKSPACE_DIR").value_or(".") + "/trace.chrome.json";
}

Findings plan_or_throw(const PlanRequest& request) {
  Findings findings = plan_model(request);
  if (findings.winner) return findings;
  for (const Result& result : findings.results) {
    if (result.status == Status::kInterrupted) throw Interrupted();
    if (result.error) throw Error(*result.error);
  }
  throw engine_error("no backend gave the right outputs")
      .with_hint("`nnlap compare` shows how they differ");
}

// ONE's tools know no CompiledModel, so a model that it refuses goes to LiteRT's Interpreter.
Result measure_or_interpret(const RunRequest& request, std::optional<BackendSpec>& backend) {
  try {
    return measure(request, backend);
  } catch (const Error& error) {
    if (!backend || !has_interpreter_twin(*backend) || compiled_model_limit_in(error).empty())
      throw;
    backend = interpreter_twin(*backend);
    note(fmt::format("this runs as {}, since {}", backend->text(), refusal_in(error)));
    return measure(request, backend);
  }
}

}  // namespace

void OneSession::add_scheduler_paths(Footprint& footprint, const OneSettings& settings) {
  if (settings.is_on("PROFILING_MODE")) {
    footprint.writes("PROFILING_MODE", kExecTimeFile);
  } else if (settings.is_on("USE_SCHEDULER")) {
    footprint.reads(kExecTimeFile, "the scheduler's costs");
  }
}

void OneSession::add_record_paths(Footprint& footprint, const OneSettings& settings) {
  if (draws(settings)) footprint.writes("GRAPH_DOT_DUMP", kGraphFile);
  footprint.writes("the trace", trace_file(settings).value_or(""));
}

OneSession::OneSession(RunRequest request, const Workload& workload, OneSettings settings,
                       const std::string& default_backend)
    : request_(std::move(request)), settings_(std::move(settings)) {
  if (settings_.is_on("MINMAX_DUMP")) throw usage_error("nnlap cannot honour MINMAX_DUMP");
  for (const char* key : {"CPU_MEMORY_PLANNER", "USE_MMAPED_DATA", "INTERNAL_OUTPUT_ALLOC"}) {
    if (settings_.find(key))
      warn(fmt::format("{} is about onert's own memory, and is not applied", key));
  }
  const Executor executor = in_context(
      "EXECUTOR", [&] { return parse_executor(settings_.find("EXECUTOR").value_or("linear")); });
  const bool profiling = settings_.is_on("PROFILING_MODE");
  if (profiling && (!settings_.is_on("USE_SCHEDULER") || executor != Executor::kDataflow))
    throw usage_error("PROFILING_MODE needs USE_SCHEDULER=1 and EXECUTOR=Dataflow");
  request_.draw = draws(settings_);
  if (logs(settings_)) show_engine_logs(request_);

  const OneBackends backends = choose_one_backends(settings_, request_, workload, default_backend);
  names_ = backends.names;
  backend_ = backends.usual;
  if (profiling) {
    profile_next(backends.listed);
  } else if (settings_.is_on("USE_SCHEDULER")) {
    schedule(backends.listed, executor);
  } else if (!backends.rules.empty()) {
    request_.placing = {backends.rules, {executor}};
  }
}

PlanRequest OneSession::planning(std::vector<BackendSpec> backends) const {
  const std::string budget = read_variable("NNLAP_BUDGET").value_or("10");
  const double seconds = parse_real(budget).value_or(0);
  if (std::isnan(seconds) || seconds <= 0 || seconds >= 1e6)
    throw usage_error("NNLAP_BUDGET must be a number of seconds, not '{}'", budget);
  PlanRequest plan{{request_, {request_.model.path}, std::move(backends)}};
  plan.budget = static_cast<Nanoseconds>(seconds * kSecond);
  RunRequest& common = plan.comparison.common;
  common.timing = {};
  common.scenario = {};
  common.draw = false;
  // FP16_ENABLE is the user's consent to f16, within the usual check.
  plan.may_lower_precision = settings_.is_on("FP16_ENABLE");
  return plan;
}

// Like onert's, each run adds a backend that has no times yet, and the run after the last adds the
// transfers between them.
void OneSession::profile_next(const std::vector<BackendSpec>& backends) {
  const ExecTimes known = ExecTimes::read_earlier(kExecTimeFile);
  const auto next = std::ranges::find_if(
      backends, [&](const BackendSpec& backend) { return !known.has(backend); });
  PlanRequest plan = planning(next != backends.end() ? std::vector{*next} : backends);
  plan.exec_time_out = kExecTimeFile;
  plan.remeasure = true;
  const Findings findings = plan_or_throw(plan);
  backend_ = findings.results[findings.planning->best_single.value_or(0)].backend.spec;
  note(fmt::format(
      "{} now has {}; the times below are of {}", kExecTimeFile,
      next != backends.end() ? next->text() : "every backend, and the transfers between them",
      backend_->text()));
}

void OneSession::schedule(const std::vector<BackendSpec>& backends, Executor executor) {
  PlanRequest plan = planning(backends);
  if (std::filesystem::exists(kExecTimeFile)) plan.exec_time_in = kExecTimeFile;
  plan.side_by_side = executor == Executor::kParallel;
  const Findings findings = plan_or_throw(plan);
  const Result& chosen = findings.results[*findings.winner];
  note("the scheduler chose " + describe(chosen.backend));
  if (chosen.backend.plan) {
    request_.placing.plans = {{"the schedule", plan_file_of(chosen)}};
  } else {
    backend_ = chosen.backend.spec;
  }
}

Result OneSession::measure() const {
  std::optional<BackendSpec> backend = backend_;
  Result result = measure_or_interpret(request_, backend);
  if (logs(settings_)) tell([&](Page& page) { write_results(page, {&result, 1}); });
  if (request_.draw) replace_file(kGraphFile, to_dot(result));
  if (const auto path = trace_file(settings_)) {
    ChromeTrace trace(*path);
    RunRequest traced = request_;
    traced.outputs.check = false;
    profile(traced, backend, &trace);
    trace.finish();
  }
  return result;
}

}  // namespace nnlap::compat
