#include "host/commands/rooflines.h"

#include <map>
#include <set>

#include "host/attribution/roofline.h"
#include "host/measure/device_rates.h"

namespace nnlap {
namespace {

// A number of threads, and the CPUs that they may use.
using CpuThreads = std::pair<int, std::string>;

std::span<const EffectiveSettings> settings_by_segment(const Measurement& measurement) {
  const EffectiveSettings* const whole = measurement.settings();
  return whole->segments.empty() ? std::span(whole, 1) : std::span(whole->segments);
}

// Nothing if any of the work may be an accelerator's, or if the segments differ.
std::optional<CpuThreads> cpu_threads_of(const Measurement& measurement) {
  const Candidate& candidate = *measurement.candidate;
  const std::span<const EffectiveSettings> settings = settings_by_segment(measurement);
  if (has_lanes(candidate.plan.executor) && settings.size() > 1) return std::nullopt;
  for (const EngineIdentity& engine : measurement.series.latest_session()->opened.engines) {
    if (engine.adapter) return std::nullopt;
  }
  std::set<CpuThreads> all;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const BackendSpec& backend = candidate.plan.segments[i].backend;
    if (!find_engine(candidate.runner->engines(), backend.engine).is_for_cpu(backend.variant))
      return std::nullopt;
    all.emplace(std::max(settings[i].threads, 1), backend.cpus);
  }
  return all.size() == 1 ? std::optional(*all.begin()) : std::nullopt;
}

// An engine that computes in other types than the model's also moves other bytes.
void forget_replaced_types(const Measurement& measurement, Profile& profile) {
  for (const EffectiveSettings& settings : settings_by_segment(measurement)) {
    const bool narrows = settings.float_type.value_or(ElementType::kF32) != ElementType::kF32;
    for (OperatorTime& row : profile.operators) {
      const bool may_widen = settings.emulates_integers || row.operand_type == ElementType::kF16;
      if (narrows || (may_widen && row.operand_type != ElementType::kF32)) row.operand_type.reset();
    }
  }
}

}  // namespace

void add_rooflines(std::span<Measurement* const> measurements, const RunRequest& request) {
  std::map<CpuThreads, Roofline> measured;
  for (Measurement* measurement : measurements) {
    if (measurement->error || !measurement->profile) continue;
    const auto threads = cpu_threads_of(*measurement);
    if (!threads) continue;
    try {
      if (!measured.contains(*threads)) {
        request.observer->on_progress("measuring the roofline", std::nullopt);
        Runner& runner = *measurement->candidate->runner;
        measured.emplace(
            *threads, measure_roofline(runner, {.threads = threads->first, .cpus = threads->second},
                                       MemoryLimit(request.memory_limit_kb, runner.device())));
      }
      forget_replaced_types(*measurement, *measurement->profile);
      place_under(measured.at(*threads), *measurement->profile);
    } catch (const Error& error) {
      measurement->notices.note("the roofline was not measured: " + error.message());
    }
  }
}

}  // namespace nnlap
