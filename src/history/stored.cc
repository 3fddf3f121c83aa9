#include "history/stored.h"

#include <algorithm>
#include <set>

#include "base/folders.h"
#include "base/text.h"
#include "plan/json_fields.h"
#include "result/document.h"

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
Json series_of(std::vector<double> samples) {
  const std::size_t each = (samples.size() + kMostSeriesPoints - 1) / kMostSeriesPoints;
  Json series{{"runs_each", each}, {"median_ns", Json::array()}, {"max_ns", Json::array()}};
  for (std::span rest(samples); !rest.empty(); rest = rest.subspan(std::min(each, rest.size()))) {
    const auto stretch = rest.first(std::min(each, rest.size()));
    series["max_ns"].push_back(std::llround(std::ranges::max(stretch)));
    series["median_ns"].push_back(std::llround(quantile(stretch, 0.5)));
  }
  return series;
}

StoredLatency read_latency(const Json& result, std::vector<double> samples) {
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
  cell.way = pairs_text(member(result, "way"));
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

// Leaves a series in place of its samples.
StoredResult take_result(Json& json) {
  constexpr std::array kStatuses{Status::kOk, Status::kInterrupted, Status::kFailed};
  const std::string status = field(json, "status", text_of);
  const auto* const known =
      std::ranges::find(kStatuses, status, [](Status each) { return name_of(each); });
  if (known == kStatuses.end()) throw usage_error("'{}' is not a status", status);

  const Json& backend = member(json, "backend");
  StoredResult result{.cell = read_cell_name(json),
                      .path = text_in(member(json, "model"), "path"),
                      .label = text_in(json, "label"),
                      .variant = text_in(backend, "engine") + ":" + text_in(backend, "variant"),
                      .status = *known,
                      .error = text_in(json, "error"),
                      .peak_kb = optional_field(member(json, "memory_kb"), "peak_rss", number_of),
                      .gpu_kb = optional_field(member(json, "memory_kb"), "gpu", number_of),
                      .precision = text_in(backend, "precision"),
                      .check = text_in(member(json, "check"), "status"),
                      .expect = text_in(member(json, "expect"), "status"),
                      .circumstances = read_circumstances(json)};
  if (auto codes = optional_field(json, "warnings", list_of([](const Json& warning) {
                                    return field(warning, "code", text_of);
                                  })))
    result.warnings = *std::move(codes);
  const auto read_operator = [](const Json& row) {
    return StoredOperator{field(row, "name", text_of), field(row, "type", text_of),
                          field(row, "time_ms", nanoseconds_of)};
  };
  if (auto operators = optional_field(json, "operators", list_of(read_operator)))
    result.operators = *std::move(operators);
  if (member(json, "latency_ms").empty()) return result;

  std::vector<double> samples;
  for (const Json& sample : member(json, "samples_ns"))
    samples.push_back(sample.is_number_unsigned() ? sample.get<double>() : number_of(sample));
  result.latency = in_context("'latency_ms'", [&] { return read_latency(json, samples); });
  json.erase("samples_ns");
  json.erase("set_aside");
  json["series"] = series_of(std::move(samples));
  return result;
}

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
  for (Json& result : json["results"])
    stored.results.push_back(in_context(fmt::format("result {}", stored.results.size()),
                                        [&] { return take_result(result); }));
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

StoredDocument unfinished_cell(const fs::path& file) {
  const Json result{{"status", name_of(Status::kInterrupted)},
                    {"model", {{"name", file.parent_path().filename().string()}}}};
  return take_document({{"schema", document::kSchema}, {"results", Json::array({result})}}, file);
}

// Models that differ but have one name, such as */model.onnx, go by their paths.
void tell_models_apart(std::span<StoredDocument> documents) {
  struct Seen {
    std::set<std::string> paths;
    std::set<std::string> hashes;
  };
  std::map<std::string, Seen> seen;
  for (const StoredDocument& stored : documents) {
    for (const StoredResult& result : stored.results) {
      seen[result.cell.model].paths.insert(result.path);
      seen[result.cell.model].hashes.insert(result.circumstances.at("model's hash"));
    }
  }
  for (StoredDocument& stored : documents) {
    for (StoredResult& result : stored.results) {
      const std::string file = fs::path(result.path).filename();
      const auto& [paths, hashes] = seen[result.cell.model];
      if (paths.size() > 1 && hashes.size() > 1 && result.cell.model.starts_with(file))
        result.cell.model.replace(0, file.size(), result.path);
    }
  }
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (const fs::path index = folder / kSuiteIndex; exists(index)) {
    for (const std::string& cell : in_context(
             index.string(), [&] { return field(read_file(index), "cells", list_of(text_of)); })) {
      if (stays_inside(cell)) files.push_back(folder / cell / kCellResult);
    }
    return files;
  }
  std::vector<fs::path> entries{fs::directory_iterator(folder), {}};
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (is_directory(symlink_status(entry)))
      std::ranges::move(files_in(entry), std::back_inserter(files));
    if (is_regular_file(entry) && extension_of(entry) == ".json") files.push_back(entry);
  }
  return files;
}

}  // namespace

std::string CellName::text() const {
  const auto part = [](std::string_view before, const std::string& words) {
    return words.empty() ? "" : fmt::format("{}{}", before, words);
  };
  return model + part(" at ", shapes) + part(" on ", backend) +
         part(", ", device == "local" ? "" : device) + part(", ", way);
}

bool StoredResult::has_warning(WarningCode code) const {
  return std::ranges::count(warnings, name_of(code)) != 0;
}

StoredDocument read_document(std::string_view json, std::string path) {
  StoredDocument stored = take_document(Json::parse(json), std::move(path));
  tell_models_apart({&stored, 1});
  return stored;
}

std::vector<StoredDocument> read_documents(std::span<const std::string> paths) {
  std::vector<StoredDocument> documents;
  for (const std::string& path : paths) {
    const std::size_t before = documents.size();
    const bool is_folder = fs::is_directory(path);
    for (const fs::path& file : is_folder ? files_in(path) : std::vector<fs::path>{path}) {
      in_context(file.string(), [&] {
        if (is_folder && !exists(file)) return documents.push_back(unfinished_cell(file));
        // Plans and traces may lie among the results.
        if (Json json = read_file(file); !is_folder || is_result_document(json))
          documents.push_back(take_document(std::move(json), file));
      });
    }
    if (documents.size() == before) throw usage_error("{} holds no results", path);
  }
  tell_models_apart(documents);
  return documents;
}

std::vector<StoredResult> cells_of(std::span<const StoredDocument> documents) {
  std::vector<StoredResult> cells;
  for (const StoredDocument& stored : documents) {
    if (!stored.is_planning) {
      cells.insert(cells.end(), stored.results.begin(), stored.results.end());
    } else if (!stored.results.empty()) {
      StoredResult& chosen = cells.emplace_back(stored.results[stored.winner.value_or(0)]);
      chosen.cell.backend = chosen.variant = kPlanEngine;
      chosen.cell.way.clear();
    }
  }
  return cells;
}

}  // namespace nnlap
