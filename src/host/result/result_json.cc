#include <algorithm>

#include "host/result/document.h"
#include "host/result/generation_json.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

using document::add_milliseconds;
using document::add_text;
using document::array_of;
using document::Json;

Json milliseconds_of(Interval interval) {
  return {to_milliseconds(interval.low), to_milliseconds(interval.high)};
}

Json model_json(const ModelRecord& model) {
  Json json{{"path", model.path}, {"hash", model.hash}, {"format", model.format}};
  add_text(json, "signature", model.signature);
  add_text(json, "name", model.name);
  if (model.bytes > 0) json["bytes"] = model.bytes;
  return json;
}

Json tensor_json(const TensorRecord& tensor) {
  Json json{{"name", tensor.name}, {"type", name_of(tensor.type)}, {"shape", tensor.shape}};
  add_text(json, "source", tensor.source);
  add_text(json, "values", tensor.detail);
  add_text(json, "assumed", tensor.assumed);
  return json;
}

Json backend_json(const Result& result) {
  const BackendRecord& backend = result.backend;
  Json json{{"spec", result.spec_text()},
            {"engine", backend.spec.engine},
            {"variant", backend.spec.variant}};
  add_text(json, "version", backend.engine.version);
  add_text(json, "library", backend.engine.library);
  add_text(json, "in_place_of", backend.in_place_of);
  if (backend.compiler) {
    json["compiler"] = {{"version", backend.compiler->version},
                        {"cached", backend.compiler->cached}};
  }
  const std::vector<Adapter> adapters = backend.adapters();
  document::add_accelerator(json, adapters.empty() ? std::nullopt : std::optional(adapters.front()),
                            backend.legs);
  if (!backend.settings) return json;
  if (!result.verbatim.lacks_threads) json["threads"] = backend.settings->threads;
  json["precision"] = backend.precision;
  document::add_delegation(json, backend.settings->delegation);
  json["load_in_prepare"] = backend.settings->loads_in_prepare;
  if (!backend.settings->details.empty()) json["settings"] = backend.settings->details;
  return json;
}

Json window_json(const Window& window) {
  Json json{{"end_s", to_seconds(static_cast<double>(window.end))},
            {"n", window.runs},
            {"median_ms", to_milliseconds(window.median)},
            {"inferences_per_second", window.per_second}};
  document::add_number(json, "cpu_mhz", window.megahertz);
  document::add_number(json, "celsius", window.celsius);
  return json;
}

void add_scenario_figures(Json& json, const Timing& timing) {
  if (const auto& deadlines = timing.deadlines) {
    json["deadlines"] = {{"missed", deadlines->missed},
                         {"service_median_ms", to_milliseconds(deadlines->service_median)},
                         {"lateness_median_ms", to_milliseconds(deadlines->lateness_median)},
                         {"lateness_max_ms", to_milliseconds(deadlines->lateness_max)}};
  }
  if (timing.throughput && timing.throughput->interval) {
    json["inferences_per_second_ci95"] = {timing.throughput->interval->low,
                                          timing.throughput->interval->high};
  }
  if (!timing.windows.empty()) json["windows"] = array_of(timing.windows, window_json);
}

Json latency_json(const Timing& timing) {
  const Summary& summary = timing.summary;
  Json json{{"n", summary.n}, {"median", to_milliseconds(summary.median)}};
  if (timing.median_interval) json["median_ci95"] = milliseconds_of(*timing.median_interval);
  if (timing.within_run_interval) {
    json["median_ci95_within_run"] = milliseconds_of(*timing.within_run_interval);
  }
  add_milliseconds(json, "mean", summary.mean);
  add_milliseconds(json, "geomean", summary.geometric_mean);
  add_milliseconds(json, "min", summary.min);
  add_milliseconds(json, "max", summary.max);
  add_milliseconds(json, "stddev", summary.standard_deviation);
  add_milliseconds(json, "p90", summary.p90);
  add_milliseconds(json, "p99", summary.p99);
  json["outliers"] = summary.outliers;
  json["histogram"] = {{"range", milliseconds_of(summary.histogram.range)},
                       {"counts", summary.histogram.counts},
                       {"above", summary.histogram.above_range}};
  return json;
}

Json sample_cost_json(const SampleCost& cost) {
  return {{"sample", cost.sample},
          {"n", cost.runs},
          {"quick_ms", to_milliseconds(cost.quick)},
          {"median_ms", to_milliseconds(cost.median)}};
}

void add_timing(Json& json, const Timing& timing, document::Extent extent) {
  json["latency_ms"] = latency_json(timing);
  add_scenario_figures(json, timing);
  json["cpu_ms"] = to_milliseconds(timing.cpu_time);
  if (!timing.throttled.empty()) json["throttled_samples"] = timing.throttled;
  json["warmup_runs"] = timing.warmup_runs;
  json["stopped_by"] = name_of(timing.stop_reason);
  if (const auto& sequence = timing.sequence) {
    json["sequence"] = {{"steps", sequence->steps},
                        {"grows", sequence->grows},
                        {"step_median_ms", array_of(sequence->step_medians, to_milliseconds)}};
  }
  if (!timing.set_aside.empty()) {
    json["set_aside"] = {{"reason", name_of(WarningCode::kSharedCore)},
                         {"median_ms", to_milliseconds(timing.set_aside_median)},
                         {"median_of_all_ms", to_milliseconds(timing.median_of_all)}};
    if (extent == document::Extent::kWhole) json["set_aside"]["samples_ns"] = timing.set_aside;
  }
}

void add_memory(Json& json, const Result& result, const MemoryUse& last) {
  Json memory_by_phase = Json::object();
  Json faults_by_phase = Json::object();
  MemoryUse before = result.runner_share.at_start;
  for (const auto& [phase, time, memory] : result.phases) {
    if (!memory) continue;
    Json& entry = memory_by_phase[name_of(phase)] = {{"rss", memory->rss_kb},
                                                     {"peak_rss", memory->peak_rss_kb}};
    if (memory->pss_kb) entry["pss"] = *memory->pss_kb;
    faults_by_phase[name_of(phase)] = {{"minor", memory->minor_faults - before.minor_faults},
                                       {"major", memory->major_faults - before.major_faults}};
    before = *memory;
  }
  json["memory_kb"] = {{"peak_rss", last.peak_rss_kb},
                       {"runner", result.runner_share.at_start.rss_kb},
                       {"runner_inputs", result.runner_share.inputs_kb},
                       {"by_phase", std::move(memory_by_phase)}};
  if (result.gpu_memory_kb) json["memory_kb"]["gpu"] = *result.gpu_memory_kb;
  json["page_faults"] = std::move(faults_by_phase);
}

Json warning_json(const NamedWarning& warning) {
  return {{"code", warning.code}, {"message", warning.message}, {"remedy", warning.remedy}};
}

}  // namespace

void document::add_accelerator(Json& object, const std::optional<Adapter>& adapter,
                               const std::optional<LegTimes>& legs) {
  if (adapter) object["adapter"] = {{"name", adapter->name}, {"software", adapter->software}};
  if (!legs) return;
  object["legs_ms"] = {{"upload", to_milliseconds(legs->upload)},
                       {"compute", to_milliseconds(legs->compute)},
                       {"download", to_milliseconds(legs->download)}};
}

void document::add_delegation(Json& object, const std::optional<Delegation>& delegation) {
  if (!delegation) return;
  Json& json = object["delegation"] = {{"operators", delegation->operators},
                                       {"delegated", delegation->delegated}};
  if (delegation->partitions) json["partitions"] = *delegation->partitions;
  if (!delegation->causes.empty()) json["causes"] = delegation->causes;
}

Json document::device_json(const DeviceInfo& device) {
  Json json{{"name", device.name},
            {"cpu", device.cpu},
            {"architecture", device.architecture},
            {"kernel", device.kernel},
            {"memory_kb", device.memory_kb},
            {"cpus", device.cpus},
            {"governors", device.governors}};
  json["clusters"] = array_of(device.clusters, [](const Cluster& cluster) {
    Json entry{{"cpus", cluster.cpus}};
    add_number(entry, "max_mhz", cluster.megahertz);
    return entry;
  });
  add_text(json, "model", device.model);
  add_text(json, "soc", device.soc);
  add_text(json, "android", device.android);
  add_text(json, "build", device.build);
  add_number(json, "celsius", device.celsius);
  if (device.battery)
    json["battery"] = {{"percent", device.battery->percent}, {"powered", device.battery->powered}};
  if (device.runs_linux_build) json["linux_build"] = true;
  if (device.fixed_performance) json["fixed_performance"] = true;
  return json;
}

Json document::scenario_json(const Result& result) {
  const Scenario& scenario = result.scenario;
  Json json = Json::object();
  add_number(json, "rate", scenario.rate);
  add_milliseconds(json, "delay_ms", scenario.delay);
  add_milliseconds(json, "sustained_ms", scenario.sustained);
  if (scenario.streams) json["streams"] = *scenario.streams;
  if (scenario.cold_start) json["cold_start"] = true;
  for (const auto& [key, value] : result.verbatim.scenario) json[key] = value;
  return json;
}

std::string scenario_text(const Result& result) {
  const Json json = document::scenario_json(result);
  std::vector<std::string> pairs;
  for (const auto& [key, value] : json.items())
    pairs.push_back(key + "=" +
                    plain_spelling(value.is_string() ? value.get<std::string>() : value.dump()));
  std::ranges::sort(pairs);
  return join(pairs);
}

Json document::result_json(const Result& result, Extent extent) {
  Json json{{"status", name_of(result.status)}};
  if (result.error) document::add_error(json, *result.error);
  json["label"] = result.label;
  json["model"] = model_json(result.model);
  if (Json scenario = scenario_json(result); !scenario.empty()) json["way"] = std::move(scenario);
  json["inputs"] = array_of(result.inputs, tensor_json);
  json["input_samples"] = result.sample_count;
  if (result.timing) json["input_samples_reached"] = result.samples_reached();
  if (result.timing && result.timing->shuffled) json["input_samples_shuffled"] = true;
  if (!result.verbatim.lacks_seed) json["seed"] = result.seed;
  json["reshaped"] = result.reshaped;
  json["outputs"] = array_of(result.outputs, tensor_json);
  json["device"] = device_json(result.device);
  json["backend"] = backend_json(result);
  if (result.backend.plan) json["plan"] = plan_json(*result.backend.plan);
  for (const PhaseRecord& phase : result.phases) {
    json["phases_ms"][name_of(phase.phase)] = to_milliseconds(static_cast<double>(phase.time));
  }
  if (result.timing) add_timing(json, *result.timing, extent);
  add_number(json, "inferences_per_second", result.inferences_per_second());
  if (result.generation) json["generation"] = generation_json(*result.generation, extent);
  if (const auto memory = result.final_memory()) add_memory(json, result, *memory);
  add_verdicts(json, result, extent);
  if (result.profile) add_profile(json, *result.profile);
  json["warnings"] = array_of(result.named_warnings(), warning_json);
  json["notes"] = result.notices.notes;
  if (!result.timing || extent == Extent::kOutline) return json;
  if (!result.timing->by_sample.empty())
    json["by_sample"] = array_of(result.timing->by_sample, sample_cost_json);
  json["samples_ns"] = result.timing->samples;
  return json;
}

}  // namespace nnlap
