#include "host/compat/llama_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include "core/base/text.h"
#include "host/report/text/escapes.h"
#include "host/report/text/phrases.h"
#include "host/result/json.h"

namespace nnlap::compat {
namespace {

using LlamaValue = std::variant<std::string, std::int64_t, bool, double>;
using LlamaFields = std::vector<std::pair<std::string_view, LlamaValue>>;

// A library does not tell its commit. This is llama.cpp's own word for that, with the number 0.
constexpr const char* kUnknownCommit = "unknown";

std::int64_t build_number_of(const Result& result) {
  const std::string& version = result.backend.engine.version;
  return version.starts_with('b') ? parse_integer(version.substr(1)).value_or(0) : 0;
}

std::int64_t sum_of_weights(const Result& result, std::int64_t WeightTally::* amount) {
  std::int64_t sum = 0;
  for (const WeightTally& tally : result.generation->weights) sum += tally.*amount;
  return sum;
}

std::string model_type_of(const LlamaRow& row) {
  const auto count = static_cast<double>(sum_of_weights(row.result, &WeightTally::parameters));
  const std::string size =
      count < 1e9 ? fmt::format("{:.0f}M", count / 1e6) : fmt::format("{:.1f}B", count / 1e9);
  return fmt::format("{} {} {}", row.architecture, size, row.result.backend.precision);
}

// As the engine had it. Later builds write -1 for `auto`.
LlamaValue switch_in_effect(const Result& result, const char* name) {
  const auto& details = result.backend.settings->details;
  const auto found = details.find(name);
  if (found == details.end() || found->second == "auto") return std::int64_t{-1};
  return found->second == "1" || found->second == "on";
}

std::vector<double> rates_of(const LlamaRow& row) {
  std::vector<double> rates;
  for (const Nanoseconds time : row.samples) {
    rates.push_back(static_cast<double>(row.test.prompt + row.test.generated) /
                    to_seconds(static_cast<double>(time)));
  }
  return rates;
}

// What no flag can change has the value that nnlap's engine runs with, which is also the default.
LlamaFields fields_of(const LlamaRow& row) {
  using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
  constexpr std::int64_t kZero = 0;
  constexpr std::int64_t kPoll = 50;
  const Result& result = row.result;
  const std::optional<Adapter>& gpu = result.backend.engine.adapter;
  const auto text = [&](const char* key) { return row.test.parameters.at(key); };
  const auto number = [&](const char* key) { return parse_integer(text(key)).value(); };
  const Summary times = summarize(std::vector<double>(row.samples.begin(), row.samples.end()));
  const Summary rates = summarize(rates_of(row));
  return {{"build_commit", std::string(kUnknownCommit)},
          {"build_number", build_number_of(result)},
          {"cpu_info", describe_processor(result.device)},
          {"gpu_info", gpu ? describe(*gpu) : ""s},
          {"backends", gpu ? "GPU"s : "CPU"s},
          {"model_filename", text("model_filename")},
          {"model_type", model_type_of(row)},
          {"model_size", sum_of_weights(result, &WeightTally::bytes)},
          {"model_n_params", sum_of_weights(result, &WeightTally::parameters)},
          {"n_batch", number("n_batch")},
          {"n_ubatch", number("n_ubatch")},
          {"n_threads", std::int64_t{result.backend.settings->threads}},
          {"cpu_mask", text("cpu_mask")},
          {"cpu_strict", false},
          {"poll", kPoll},
          {"type_k", text("type_k")},
          {"type_v", text("type_v")},
          {"n_gpu_layers", number("n_gpu_layers")},
          {"n_cpu_moe", kZero},
          {"split_mode", "layer"s},
          {"main_gpu", kZero},
          {"no_kv_offload", false},
          {"flash_attn", switch_in_effect(result, "flash_attn")},
          {"devices", "auto"s},
          {"tensor_split", "0.00"s},
          {"tensor_buft_overrides", "none"s},
          {"use_mmap", switch_in_effect(result, "mmap")},
          {"use_direct_io", false},
          {"embeddings", false},
          {"no_op_offload", kZero},
          {"no_host", false},
          {"fit_target", kZero},
          {"fit_min_ctx", kZero},
          {"n_prompt", row.test.prompt},
          {"n_gen", row.test.generated},
          {"n_depth", number("n_depth")},
          {"test_time", row.date},
          {"avg_ns", static_cast<std::int64_t>(times.mean)},
          {"stddev_ns", static_cast<std::int64_t>(times.standard_deviation.value_or(0))},
          {"avg_ts", rates.mean},
          {"stddev_ts", rates.standard_deviation.value_or(0)}};
}

std::string plain_text_of(const LlamaValue& value) {
  if (const auto* const text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* const real = std::get_if<double>(&value)) return fmt::format("{:f}", *real);
  if (const auto* const truth = std::get_if<bool>(&value)) return *truth ? "1" : "0";
  return std::to_string(std::get<std::int64_t>(value));
}

std::string json_text_of(const LlamaValue& value) {
  if (const auto* const text = std::get_if<std::string>(&value)) return json_string(*text);
  if (const auto* const truth = std::get_if<bool>(&value)) return fmt::to_string(*truth);
  return plain_text_of(value);
}

std::vector<std::string> json_members_of(const LlamaRow& row) {
  std::vector<std::string> members;
  for (const auto& [key, value] : fields_of(row))
    members.push_back(fmt::format(R"("{}": {})", key, json_text_of(value)));
  members.push_back(fmt::format(R"("samples_ns": [ {} ])", fmt::join(row.samples, ", ")));
  members.push_back(fmt::format(R"("samples_ts": [ {:g} ])", fmt::join(rates_of(row), ", ")));
  return members;
}

std::string llama_csv(const LlamaRow& row, bool with_heading) {
  std::vector<std::string> keys;
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_of(row)) {
    keys.emplace_back(key);
    // as_csv would take a negative number for a formula.
    const auto* const text = std::get_if<std::string>(&value);
    const std::string field = text != nullptr ? as_csv(*text) : plain_text_of(value);
    values.push_back(field.starts_with('"') ? field : '"' + field + '"');
  }
  return (with_heading ? join(keys, ",") + "\n" : "") + join(values, ",") + "\n";
}

struct LlamaColumn {
  std::string_view heading;
  int width;  // Negative to align left.
  std::string entry;
};

std::string test_name_of(const LlamaTest& test) {
  std::vector<std::string> parts;
  if (test.prompt > 0) parts.push_back(fmt::format("pp{}", test.prompt));
  if (test.generated > 0) parts.push_back(fmt::format("tg{}", test.generated));
  const std::string& depth = test.parameters.at("n_depth");
  return join(parts, "+") + (depth == "0" ? "" : " @ d" + depth);
}

// `shown` are the keys of the parameters that get a column.
std::vector<LlamaColumn> columns_of(const LlamaRow& row, const std::set<std::string>& shown) {
  struct Optional {
    const char* key;
    std::string_view heading;
    int width;
  };
  constexpr auto kOptional = std::to_array<Optional>({{"n_gpu_layers", "ngl", 3},
                                                      {"n_threads", "threads", 7},
                                                      {"cpu_mask", "cpu_mask", -10},
                                                      {"n_batch", "n_batch", 7},
                                                      {"n_ubatch", "n_ubatch", 8},
                                                      {"type_k", "type_k", 6},
                                                      {"type_v", "type_v", 6},
                                                      {"flash_attn", "fa", 2},
                                                      {"use_mmap", "mmap", 4}});
  const LlamaFields fields = fields_of(row);
  const auto field = [&](std::string_view key) -> const LlamaValue& {
    return std::ranges::find(fields, key, &LlamaFields::value_type::first)->second;
  };
  const auto in_units = [&](const char* key, double unit, double step, const char* small,
                            const char* large) {
    const double amount = static_cast<double>(std::get<std::int64_t>(field(key))) / unit;
    return amount < step ? fmt::format("{:.2f} {}", amount, small)
                         : fmt::format("{:.2f} {}", amount / step, large);
  };
  // A model's own words must not end its cell.
  std::string model = plain_text_of(field("model_type"));
  std::ranges::replace_if(model, [](char letter) { return contains("|<>[]`", {&letter, 1}); }, '?');
  std::vector<LlamaColumn> columns{
      {"model", -30, model},
      {"size", 10, in_units("model_size", 0x1p20, 0x1p10, "MiB", "GiB")},
      {"params", 10, in_units("model_n_params", 1e6, 1e3, "M", "B")},
      {"backend", -10, plain_text_of(field("backends"))}};
  for (const auto& [key, heading, width] : kOptional) {
    if (shown.contains(key)) columns.push_back({heading, width, plain_text_of(field(key))});
  }
  columns.push_back({"test", 15, test_name_of(row.test)});
  columns.push_back({"t/s", 20,
                     fmt::format("{:.2f} ± {:.2f}", std::get<double>(field("avg_ts")),
                                 std::get<double>(field("stddev_ts")))});
  return columns;
}

std::string padded_cell(std::string_view text, int width) {
  return width < 0 ? fmt::format(" {:<{}} |", text, -width) : fmt::format(" {:>{}} |", text, width);
}

}  // namespace

void LlamaPrinter::add(const LlamaRow& row) {
  const bool is_first = std::exchange(is_empty_, false);
  build_number_ = build_number_of(row.result);
  switch (format_) {
    case LlamaFormat::kNone:
      break;
    case LlamaFormat::kMarkdown:
      write_(table_row(row, is_first));
      break;
    case LlamaFormat::kCsv:
      write_(llama_csv(row, is_first));
      break;
    case LlamaFormat::kJson:
      write_(fmt::format("{}\n  {{\n    {}\n  }}", is_first ? "[" : ",",
                         join(json_members_of(row), ",\n    ")));
      break;
    case LlamaFormat::kJsonLines:
      write_(fmt::format("{{{}}}\n", join(json_members_of(row))));
      break;
  }
}

void LlamaPrinter::finish() const {
  if (format_ == LlamaFormat::kJson) write_("\n]\n");
  if (format_ == LlamaFormat::kMarkdown)
    write_(fmt::format("\nbuild: {} ({})\n", kUnknownCommit, build_number_));
}

std::string LlamaPrinter::table_row(const LlamaRow& row, bool with_heading) {
  if (with_heading) shown_.insert(row.result.backend.engine.adapter ? "n_gpu_layers" : "n_threads");
  std::string headings = "|";
  std::string rule = "|";
  std::string entries = "|";
  for (const auto& [heading, width, entry] : columns_of(row, shown_)) {
    headings += padded_cell(heading, width);
    rule += padded_cell(std::string(std::abs(width) - 1, '-') + (width < 0 ? "-" : ":"), width);
    entries += padded_cell(entry, width);
  }
  return (with_heading ? fmt::format("{}\n{}\n", headings, rule) : "") + entries + "\n";
}

}  // namespace nnlap::compat
