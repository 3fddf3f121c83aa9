#include <algorithm>
#include <ranges>

#include "host/result/document.h"
#include "host/result/generation_json.h"
#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

ModelRecord read_model_record(const Json& json) {
  ModelRecord model{text_in(json, "path"), text_in(json, "hash"),
                    detail(json, "format", text_of).value_or(""), text_in(json, "signature"),
                    text_in(json, "name")};
  fill(json, "bytes", model.bytes);
  return model;
}

TensorRecord read_tensor_record(const Json& json) {
  TensorRecord tensor;
  fill(json, "name", tensor.name);
  tensor.type =
      element_type_named(detail(json, "type", text_of).value_or("")).value_or(ElementType::kOther);
  fill(json, "shape", tensor.shape);
  fill(json, "source", tensor.source);
  fill(json, "values", tensor.detail);
  fill(json, "assumed", tensor.assumed);
  return tensor;
}

// An input's shape is part of its cell's name.
TensorRecord read_input_record(const Json& json) {
  TensorRecord input = read_tensor_record(json);
  const std::vector<std::size_t> sizes = field(json, "shape", list_of(count_in));
  input.shape = Shape(sizes.begin(), sizes.end());
  return input;
}

void read_scenario(const Json& json, Result& result) {
  Scenario& scenario = result.scenario;
  fill(json, "rate", scenario.rate);
  fill_time(json, "delay_ms", scenario.delay);
  fill_time(json, "sustained_ms", scenario.sustained);
  fill(json, "streams", scenario.streams);
  fill(json, "cold_start", scenario.cold_start);
  const Json understood = document::scenario_json(result);
  for (const auto& [key, value] : json.items()) {
    if (!understood.contains(key)) convert(value, result.verbatim.scenario[key]);
  }
}

Cluster read_cluster(const Json& json) {
  Cluster cluster;
  fill(json, "cpus", cluster.cpus);
  fill(json, "max_mhz", cluster.megahertz);
  return cluster;
}

android::Battery read_battery_state(const Json& json) {
  return {field(json, "percent", number_of), field(json, "powered", json_fields::truth_of)};
}

DeviceInfo read_device(const Json& json) {
  DeviceInfo device{.cpu = text_in(json, "cpu"),
                    .kernel = text_in(json, "kernel"),
                    .clusters = details(json, "clusters", read_cluster),
                    .name = text_in(json, "name"),
                    .soc = text_in(json, "soc"),
                    .build = text_in(json, "build"),
                    .battery = detail(json, "battery", read_battery_state)};
  fill(json, "architecture", device.architecture);
  fill(json, "memory_kb", device.memory_kb);
  fill(json, "cpus", device.cpus);
  fill(json, "governors", device.governors);
  fill(json, "model", device.model);
  fill(json, "android", device.android);
  fill(json, "celsius", device.celsius);
  fill(json, "linux_build", device.runs_linux_build);
  fill(json, "fixed_performance", device.fixed_performance);
  return device;
}

Delegation read_delegation(const Json& json) {
  Delegation delegation;
  fill(json, "operators", delegation.operators);
  fill(json, "delegated", delegation.delegated);
  fill(json, "partitions", delegation.partitions);
  fill(json, "causes", delegation.causes);
  return delegation;
}

void read_backend(const Json& json, Result& result) {
  BackendRecord& backend = result.backend;
  const std::string spec = text_in(json, "spec");
  backend.spec = read_spec(spec);
  backend.spec.engine = text_in(json, "engine");
  backend.spec.variant = text_in(json, "variant");
  if (backend.spec.text() != spec) result.verbatim.spec = spec;

  backend.engine.version = text_in(json, "version");
  fill(json, "library", backend.engine.library);
  fill(json, "in_place_of", backend.in_place_of);
  backend.compiler = detail(json, "compiler", [](const Json& compiler) {
    return CompilerRecord{text_in(compiler, "version"),
                          field(compiler, "cached", json_fields::truth_of)};
  });
  read_accelerator(json, backend.engine, backend.legs);
  backend.settings = read_settings(json);
  result.verbatim.lacks_threads = find(json, "threads") == nullptr;
  backend.precision = text_in(json, "precision");
}

// A file has the faults of each phase, and MemoryUse counts them from the start.
MemoryUse read_phase_memory(const Json& use, const Json* faults, const MemoryUse& before) {
  const auto faults_of = [&](const char* kind) {
    return faults == nullptr ? 0 : whole(detail(*faults, kind, signed_number_of).value_or(0));
  };
  MemoryUse memory{.minor_faults = before.minor_faults + faults_of("minor"),
                   .major_faults = before.major_faults + faults_of("major")};
  fill(use, "rss", memory.rss_kb);
  fill(use, "peak_rss", memory.peak_rss_kb);
  fill(use, "pss", memory.pss_kb);
  return memory;
}

void read_phases(const Json& json, Result& result) {
  const Json& memory = member(json, "memory_kb");
  if (const auto gpu = optional_field(memory, "gpu", number_of)) result.gpu_memory_kb = whole(*gpu);
  fill(memory, "runner", result.runner_share.at_start.rss_kb);
  fill(memory, "runner_inputs", result.runner_share.inputs_kb);

  const auto peak = optional_field(memory, "peak_rss", number_of);
  const Json& times = member(json, "phases_ms");
  for (int i = 0; i <= static_cast<int>(Phase::kCheck); ++i) {
    PhaseRecord record{static_cast<Phase>(i)};
    const std::string_view name = name_of(record.phase);
    fill_time(times, name, record.time);
    if (const Json* const use = find(member(memory, "by_phase"), name); use != nullptr && peak) {
      record.memory = read_phase_memory(*use, find(member(json, "page_faults"), name),
                                        result.final_memory().value_or(MemoryUse{}));
    }
    if (record.memory || find(times, name) != nullptr) result.phases.push_back(record);
  }
  if (!peak) return;

  // A Result's peak is that of its last phase, and a trimmed file may have the peak alone.
  if (!result.final_memory()) {
    auto timed = std::ranges::lower_bound(result.phases, Phase::kTimed, {}, &PhaseRecord::phase);
    if (result.find(Phase::kTimed) == nullptr) timed = result.phases.insert(timed, {Phase::kTimed});
    timed->memory.emplace();
  }
  std::ranges::find_if(result.phases | std::views::reverse, [](const PhaseRecord& record) {
    return record.memory.has_value();
  })->memory->peak_rss_kb = whole(*peak);
}

void read_notices(const Json& json, Result& result) {
  const auto read_warning = [](const Json& warning) {
    return NamedWarning{field(warning, "code", text_of), text_in(warning, "message"),
                        detail(warning, "remedy", text_of).value_or("")};
  };
  auto warnings =
      optional_field(json, "warnings", list_of(read_warning)).value_or(std::vector<NamedWarning>());
  for (std::size_t i = 0; i < warnings.size(); ++i) {
    NamedWarning& warning = warnings[i];
    if (const auto code = named(warning.code, WarningCode::kSlowBuild)) {
      result.notices.warn(*code, std::move(warning.message), std::move(warning.remedy));
    } else {
      result.verbatim.warnings.emplace(i, std::move(warning));
    }
  }
  fill(json, "notes", result.notices.notes);
}

}  // namespace

BackendSpec read_spec(const std::string& text) {
  try {
    return parse_backend_spec(text);
  } catch (const Error&) {
    return {.engine = text};
  }
}

std::optional<EffectiveSettings> read_settings(const Json& object) {
  const auto has = [&](const char* key) { return find(object, key) != nullptr; };
  if (!has("threads") && !has("delegation") && !has("settings")) return std::nullopt;
  EffectiveSettings settings{.delegation = detail(object, "delegation", read_delegation)};
  fill(object, "threads", settings.threads);
  fill(object, "load_in_prepare", settings.loads_in_prepare);
  fill(object, "settings", settings.details);
  fill(object, "cpus", settings.cpus);
  return settings;
}

void read_accelerator(const Json& object, EngineIdentity& engine, std::optional<LegTimes>& legs) {
  engine.adapter = detail(object, "adapter", [](const Json& json) {
    Adapter adapter{text_in(json, "name")};
    fill(json, "software", adapter.software);
    return adapter;
  });
  legs = detail(object, "legs_ms", [](const Json& json) {
    LegTimes times;
    fill_time(json, "upload", times.upload);
    fill_time(json, "compute", times.compute);
    fill_time(json, "download", times.download);
    return times;
  });
}

Result read_result(const Json& json) {
  const std::string status = field(json, "status", text_of);
  const auto known = named(status, Status::kFailed);
  if (!known) throw usage_error("'{}' is not a status", status);

  Result result{.status = *known,
                .error = read_error(json),
                .label = text_in(json, "label"),
                .model = read_model_record(member(json, "model")),
                .sample_count = optional_field(json, "input_samples", count_in).value_or(1),
                .inputs = optional_field(json, "inputs", list_of(read_input_record))
                              .value_or(std::vector<TensorRecord>()),
                .outputs = details(json, "outputs", read_tensor_record),
                .device = read_device(member(json, "device"))};
  read_scenario(member(json, "way"), result);
  fill(json, "seed", result.seed);
  result.verbatim.lacks_seed = find(json, "seed") == nullptr;
  fill(json, "reshaped", result.reshaped);
  read_backend(member(json, "backend"), result);
  result.backend.plan = detail(json, "plan", read_plan_record);
  read_phases(json, result);
  result.timing = read_timing(json, result.scenario);
  read_verdicts(json, result);
  result.profile = read_profile(json);
  result.generation = optional_field(json, "generation", read_generation);
  read_notices(json, result);
  return result;
}

}  // namespace nnlap::reading
