#include "host/history/decoding.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/base/folders.h"
#include "core/base/text.h"
#include "core/plan/json_fields.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

using namespace json_fields;  // NOLINT(google-build-using-namespace)
namespace fs = std::filesystem;

constexpr std::size_t kMostSeriesPoints = 200;

const Json& member(const Json& object, const char* key) {
  static const Json kNothing = Json::object();
  if (!object.is_object())
    throw usage_error("'{}' is expected in an object, not in {}", key, object.type_name());
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? kNothing : *found;
}

std::string text_in(const Json& object, const char* key) {
  return optional_field(object, key, text_of).value_or("");
}

// Some tools write 1 as 1.0, or as "1".
std::string plain_text(const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const auto number = parse_real(text);
  return number ? fmt::to_string(*number) : text;
}

std::string number_in(const Json& object, const char* key) {
  return optional_field(object, key, plain_text).value_or("");
}

double nanoseconds_of(const Json& milliseconds) { return number_of(milliseconds) * kMillisecond; }

Interval interval_of(const Json& ends) {
  const std::vector<double> values = list_of(number_of)(ends);
  if (values.size() != 2 || values[0] > values[1])
    throw usage_error("a low and a high end are expected");
  return {values[0], values[1]};
}

// The median and the longest of each stretch of runs.
Json series_of(std::span<double> samples) {
  const std::size_t each = (samples.size() + kMostSeriesPoints - 1) / kMostSeriesPoints;
  Json series{{"runs_each", each}, {"median_ns", Json::array()}, {"max_ns", Json::array()}};
  for (std::span rest(samples); !rest.empty(); rest = rest.subspan(std::min(each, rest.size()))) {
    const auto stretch = rest.first(std::min(each, rest.size()));
    series["max_ns"].push_back(std::llround(std::ranges::max(stretch)));
    series["median_ns"].push_back(std::llround(quantile(stretch, 0.5)));
  }
  return series;
}

double capped_mean_of(std::span<double> times) {
  const std::size_t capped =
      std::min(std::max<std::size_t>(2, times.size() / 20), times.size() - 1);
  const auto cap = times.end() - 1 - static_cast<std::ptrdiff_t>(capped);
  std::nth_element(times.begin(), cap, times.end());
  return std::reduce(times.begin(), cap, *cap * static_cast<double>(capped + 1)) /
         static_cast<double>(times.size());
}

// `times` are in the order taken. Those of a result with no `by_sample` took the samples in turn,
// which tells each one's sample unless runs are missing or come from several sessions.
SampleCosts read_sample_costs(const Json& result, std::span<const double> times, bool raced) {
  const auto read_cost = [](const Json& row) {
    return SampleCost{static_cast<std::uint32_t>(field(row, "sample", count_in)),
                      static_cast<std::int64_t>(field(row, "n", count_in)),
                      field(row, "quick_ms", nanoseconds_of),
                      field(row, "median_ms", nanoseconds_of)};
  };
  if (auto costs = optional_field(result, "by_sample", list_of(read_cost))) {
    std::ranges::sort(*costs, {}, &SampleCost::sample);
    return *std::move(costs);
  }
  const Json& scenario = member(result, "way");
  const std::size_t period =
      optional_field(member(result, "sequence"), "steps", count_in)
          .value_or(optional_field(result, "input_samples", count_in).value_or(1));
  if (period < 2 || raced || result.contains("set_aside") || scenario.contains("streams") ||
      scenario.contains("cold_start"))
    return {};
  std::vector<std::uint32_t> samples(times.size());
  for (std::size_t run = 0; run < samples.size(); ++run) samples[run] = run % period;
  return costs_by_sample(times, samples);
}

StoredLatency read_latency(const Json& result, std::span<double> samples) {
  const Json& json = member(result, "latency_ms");
  StoredLatency latency{.runs = static_cast<std::int64_t>(field(json, "n", count_in)),
                        .median = field(json, "median", nanoseconds_of),
                        .mean = field(json, "mean", nanoseconds_of),
                        .min = field(json, "min", nanoseconds_of),
                        .max = field(json, "max", nanoseconds_of),
                        .p90 = optional_field(json, "p90", nanoseconds_of),
                        .p99 = optional_field(json, "p99", nanoseconds_of)};
  if (latency.median == 0) throw usage_error("a run cannot take no time");
  latency.p10 = samples.empty() ? latency.min : quantile(samples, 0.1);
  latency.capped_mean = samples.empty() ? latency.median : capped_mean_of(samples);
  if (const auto cpu_time = optional_field(result, "cpu_ms", nanoseconds_of); cpu_time > 0)
    latency.cpu_time = cpu_time;
  if (const auto interval = optional_field(json, "median_ci95", interval_of))
    latency.interval = {interval->low * kMillisecond, interval->high * kMillisecond};
  if (const auto rate = optional_field(result, "inferences_per_second", number_of);
      rate > 0 && member(result, "way").contains("streams"))
    latency.throughput = {*rate, optional_field(result, "inferences_per_second_ci95", interval_of)};
  return latency;
}

// By key, since some tools reorder them.
std::string pairs_text(const Json& object) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : object.items())
    pairs.push_back(fmt::format("{}={}", key, plain_text(value)));
  std::ranges::sort(pairs);
  return join(pairs);
}

CellName read_cell_name(const Json& result) {
  const Json& model = member(result, "model");
  const Json& backend = member(result, "backend");
  const fs::path path = fs::path(text_in(model, "path")).lexically_normal();
  CellName cell{optional_field(model, "name", text_of)
                    .value_or((path.has_filename() ? path : path.parent_path()).filename())};
  if (const std::string signature = text_in(model, "signature");
      !signature.empty() && signature != "serving_default" && signature != "main")
    cell.model += fmt::format(" ({})", signature);

  const auto shape_of = [](const Json& input) {
    const std::vector<std::size_t> sizes = field(input, "shape", list_of(count_in));
    return format_shape(Shape(sizes.begin(), sizes.end()));
  };
  cell.shapes = join(
      optional_field(result, "inputs", list_of(shape_of)).value_or(std::vector<std::string>()));
  cell.backend = text_in(backend, "engine") == kPlanEngine ? text_in(result, "label")
                                                           : text_in(backend, "spec");
  cell.device = text_in(member(result, "device"), "name");
  cell.scenario = pairs_text(member(result, "way"));
  return cell;
}

std::map<std::string, std::string> read_circumstances(const Json& result) {
  const Json& device = member(result, "device");
  const Json& backend = member(result, "backend");
  const auto list_in = [](const Json& object, const char* key) {
    return join(
        optional_field(object, key, list_of(plain_text)).value_or(std::vector<std::string>()));
  };
  std::map<std::string, std::string> found{
      {"model's hash", text_in(member(result, "model"), "hash").substr(0, 8)},
      {"processor", text_in(device, "cpu") + text_in(device, "soc")},
      {"CPUs", list_in(device, "cpus")},
      {"governor", list_in(device, "governors")},
      {"kernel", text_in(device, "kernel")},
      {"Android build", text_in(device, "build")},
      {"backend", text_in(backend, "spec")},
      {"engine version", text_in(backend, "version")},
      {"adapter", text_in(member(backend, "adapter"), "name")},
      {"threads", number_in(backend, "threads")},
      {"precision", text_in(backend, "precision")},
      {"engine's settings", pairs_text(member(backend, "settings"))},
      {"delegated operators", number_in(member(backend, "delegation"), "delegated")},
      {"seed", number_in(result, "seed")}};
  if (member(device, "fixed_performance") == true) found["clocks"] = "fixed";
  return found;
}

double signed_number_of(const Json& value) {
  const auto number = parse_real(trim(text_of(value)));
  if (!number || !std::isfinite(*number)) throw usage_error("{} is not a number", value.dump());
  return *number;
}

OutputPrint read_output_print(const Json& json) {
  return {
      .name = text_in(json, "name"),
      .hash = field(json, "hash", text_of),
      .elements = static_cast<std::int64_t>(field(json, "elements", count_in)),
      .nans = static_cast<std::int64_t>(optional_field(json, "nans", count_in).value_or(0)),
      .decided = optional_field(json, "decided", truth_of).value_or(false),
      .sums =
          optional_field(json, "sums", list_of(signed_number_of)).value_or(std::vector<double>()),
      .length = optional_field(json, "length", number_of).value_or(0)};
}

Fingerprint read_fingerprint(const Json& json) {
  return {field(json, "inputs", text_of), field(json, "samples", count_in),
          field(json, "outputs", list_of(read_output_print))};
}

// Leaves a series in place of its samples.
StoredResult take_result(Json& json, bool raced) {
  constexpr std::array kStatuses{Status::kOk, Status::kInterrupted, Status::kFailed};
  const std::string status = field(json, "status", text_of);
  const auto* const known =
      std::ranges::find(kStatuses, status, [](Status each) { return name_of(each); });
  if (known == kStatuses.end()) throw usage_error("'{}' is not a status", status);

  const Json& backend = member(json, "backend");
  StoredResult result{.cell = read_cell_name(json),
                      .path = text_in(member(json, "model"), "path"),
                      .model_hash = text_in(member(json, "model"), "hash"),
                      .label = text_in(json, "label"),
                      .variant = text_in(backend, "engine") + ":" + text_in(backend, "variant"),
                      .status = *known,
                      .error = text_in(json, "error"),
                      .peak_kb = optional_field(member(json, "memory_kb"), "peak_rss", number_of),
                      .gpu_kb = optional_field(member(json, "memory_kb"), "gpu", number_of),
                      .input_samples = optional_field(json, "input_samples", count_in).value_or(1),
                      .threads = optional_field(backend, "threads", number_of).value_or(1),
                      .precision = text_in(backend, "precision"),
                      .check = text_in(member(json, "check"), "status"),
                      .expect = text_in(member(json, "expect"), "status"),
                      .circumstances = read_circumstances(json)};
  if (auto codes = optional_field(json, "warnings", list_of([](const Json& warning) {
                                    return field(warning, "code", text_of);
                                  })))
    result.warnings = *std::move(codes);
  for (const Json& warning : member(json, "warnings"))
    result.warning_messages.emplace(text_in(warning, "code"), text_in(warning, "message"));
  const auto read_operator = [](const Json& row) {
    return StoredOperator{field(row, "name", text_of), field(row, "type", text_of),
                          field(row, "time_ms", nanoseconds_of)};
  };
  if (auto operators = optional_field(json, "operators", list_of(read_operator)))
    result.operators = *std::move(operators);
  if (auto fingerprints = optional_field(json, "fingerprints", list_of(read_fingerprint)))
    result.fingerprints = *std::move(fingerprints);
  json.erase("fingerprints");
  if (member(json, "latency_ms").empty()) return result;

  std::vector<double> samples;
  for (const Json& sample : member(json, "samples_ns"))
    samples.push_back(sample.is_number_unsigned() ? sample.get<double>() : number_of(sample));
  SampleCosts by_sample = read_sample_costs(json, samples, raced);
  std::erase_if(by_sample, [](const SampleCost& cost) { return cost.runs < 1 || cost.quick <= 0; });
  json.erase("by_sample");
  json.erase("samples_ns");
  json.erase("set_aside");
  json["series"] = series_of(samples);  // First, while they are in order.
  result.latency = in_context("'latency_ms'", [&] { return read_latency(json, samples); });
  result.latency->by_sample = std::move(by_sample);
  return result;
}

}  // namespace

bool is_result_document(const Json& json) {
  return json.is_object() && json.contains("schema") && json.contains("results");
}

StoredDocument take_document(Json json, std::string path) {
  if (!is_result_document(json))
    throw usage_error("it is not a result of nnlap's").with_hint("those are written by --json");
  if (field(json, "schema", count_in) > document::kSchema)
    throw usage_error("it was written by a later nnlap");
  if (!json["results"].is_array()) throw usage_error("'results' is not an array");

  StoredDocument stored{std::move(path)};
  const bool raced = json.contains("comparisons");
  for (Json& result : json["results"])
    stored.results.push_back(in_context(fmt::format("result {}", stored.results.size()),
                                        [&] { return take_result(result, raced); }));
  const auto index_of = [&](const Json& value) {
    if (count_in(value) >= stored.results.size())
      throw usage_error("there is no result {}", value.dump());
    return count_in(value);
  };
  const auto read_comparison = [&](const Json& pair) {
    return StoredComparison{field(pair, "a", index_of), field(pair, "b", index_of),
                            field(pair, "ratio", number_of), field(pair, "verdict", text_of)};
  };
  if (auto comparisons = optional_field(json, "comparisons", list_of(read_comparison)))
    stored.comparisons = *std::move(comparisons);
  stored.winner = optional_field(json, "winner", index_of);
  if (stored.winner && !stored.results[*stored.winner].latency)
    throw usage_error("its winner has no timing");
  stored.is_planning = json.contains("planning");
  stored.planned_speedup =
      optional_field(member(json, "plan"), "speedup_over_best_single", number_of);
  const auto command = optional_field(member(json, "invocation"), "command", list_of(text_of));
  const bool traced = command && std::ranges::any_of(*command, [](const std::string& word) {
                        return word.starts_with("--trac");
                      });
  for (StoredResult& result : stored.results) result.peak_varies = traced || stored.is_planning;
  stored.outline = to_text(json, -1);
  return stored;
}

}  // namespace nnlap
