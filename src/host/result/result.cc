#include "host/result/result.h"

#include <algorithm>
#include <array>

namespace nnlap {

std::vector<Adapter> BackendRecord::adapters() const {
  std::vector<Adapter> found;
  const auto add = [&](const std::optional<Adapter>& adapter) {
    if (adapter && std::ranges::count(found, adapter->name, &Adapter::name) == 0)
      found.push_back(*adapter);
  };
  add(engine.adapter);
  for (std::size_t i = 0; plan && i < plan->segments.size(); ++i)
    add(plan->segments[i].engine.adapter);
  return found;
}

std::string Result::spec_text() const { return verbatim.spec.value_or(backend.spec.text()); }

std::string_view Result::check_status() const {
  if (verbatim.check_status) return *verbatim.check_status;
  return error ? "" : name_of(check.status);
}

std::string_view Result::expect_status() const {
  if (!expectation) return "";
  return expectation->met() ? "pass" : "mismatch";
}

std::vector<NamedWarning> Result::named_warnings() const {
  std::vector<NamedWarning> named;
  const auto add_unknown = [&] {
    while (verbatim.warnings.contains(named.size()))
      named.push_back(verbatim.warnings.at(named.size()));
  };
  add_unknown();
  for (const auto& [code, message, remedy] : notices.warnings) {
    named.push_back({std::string(name_of(code)), message, remedy});
    add_unknown();
  }
  return named;
}

const PhaseRecord* Result::find(Phase phase) const {
  const auto found = std::ranges::find(phases, phase, &PhaseRecord::phase);
  return found == phases.end() ? nullptr : &*found;
}

Nanoseconds Result::start_up_time() const {
  Nanoseconds time = 0;
  for (const PhaseRecord& record : phases) {
    if (record.phase >= Phase::kEngineLoad && record.phase <= Phase::kFirstRun) time += record.time;
  }
  return time;
}

std::optional<double> Result::inferences_per_second() const {
  if (!timing || scenario.is_paced() || scenario.cold_start) return std::nullopt;
  return timing->throughput ? timing->throughput->per_second : kSecond / timing->summary.mean;
}

std::size_t Result::samples_reached() const {
  if (!timing) return 0;
  // A sequence's steps take the samples in turn, and its length need not be their number.
  const std::size_t steps = timing->sequence ? timing->sequence->step_medians.size() : 1;
  return std::min(std::max(timing->by_sample.size(), steps), sample_count);
}

std::optional<MemoryUse> Result::final_memory() const {
  std::optional<MemoryUse> last;
  for (const PhaseRecord& phase : phases) {
    if (phase.memory) last = phase.memory;
  }
  return last;
}

PlanFile plan_file_of(const Result& result) {
  const auto& [path, hash, format, signature, name, bytes] = result.model;
  PlanFile plan{
      {std::filesystem::path(path).filename(), hash, signature},
      {result.device.cpu, result.device.architecture, result.device.cpus.size()},
      result.backend.plan ? result.backend.plan->placement : Placement::whole(result.backend.spec)};
  for (const TensorRecord& input : result.inputs)
    plan.subject.inputs.emplace_back(input.name, input.shape);
  plan.placement.streams = result.scenario.streams.value_or(1);
  return plan;
}

std::string_view name_of(Status status) {
  constexpr std::array kNames{"ok", "interrupted", "failed"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Phase phase) {
  constexpr std::array kNames{"compile",   "engine_load", "load",  "prepare", "inputs",
                              "first_run", "warmup",      "timed", "check"};
  return kNames.at(static_cast<std::size_t>(phase));
}

std::string_view name_of(StopReason reason) {
  constexpr std::array kNames{"steady", "limit", "runs", "time", "interrupt", "dropped"};
  return kNames.at(static_cast<std::size_t>(reason));
}

}  // namespace nnlap
