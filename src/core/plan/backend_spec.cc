#include "core/plan/backend_spec.h"

#include <algorithm>
#include <set>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::string_view kSettingPrefix = "set.";
constexpr std::int64_t kMostThreads = 1024;
constexpr std::size_t kLongestSweep = 64;

int parse_threads(std::string_view value) {
  if (lowercase(value) == "all") return kAllThreads;
  const auto count = parse_integer(value);
  if (!count || *count < 1 || *count > kMostThreads) {
    throw usage_error("threads must be 'all' or from 1 to {}, not '{}'", kMostThreads, value);
  }
  return static_cast<int>(*count);
}

ElementType parse_precision(std::string_view value) {
  const std::string name = lowercase(value);
  if (name == "f32" || name == "fp32") return ElementType::kF32;
  if (name == "f16" || name == "fp16") return ElementType::kF16;
  if (name == "bf16") return ElementType::kBF16;
  throw usage_error("precision must be f32, f16 or bf16, not '{}'", value)
      .with_hint("for integer arithmetic, measure a quantised model");
}

void add_operator_library(BackendSpec& spec, std::string_view path) {
  if (spec.engine != "ort")
    throw usage_error("only ort takes a library of operators")
        .with_hint("name a build that has them with lib=PATH");
  if (std::ranges::count(spec.operator_libraries, path) != 0)
    throw usage_error("'ops={}' is given twice", path);
  spec.operator_libraries.emplace_back(path);
}

void apply_option(BackendSpec& spec, std::string_view key, std::string_view value) {
  if (value.empty()) throw usage_error("'{}' needs a value, as in {}=VALUE", key, key);
  if (key == "threads") {
    spec.threads = parse_threads(value);
  } else if (key == "precision") {
    spec.precision = parse_precision(value);
  } else if (key == "cpus") {
    spec.cpus = value;
  } else if (key == "lib") {
    spec.library = value;
  } else if (key == "ops") {
    add_operator_library(spec, value);
  } else if (key.starts_with(kSettingPrefix) && key != kSettingPrefix) {
    spec.settings.emplace(key.substr(kSettingPrefix.size()), value);
  } else {
    throw usage_error("'{}' is not an option", key)
        .with_hint(
            "the options are threads, cpus, precision, lib, ops, and set.KEY for the engine's own");
  }
}

// An engine's own value, and cpus, may be a list, so a piece without '=' continues those.
std::vector<std::string> split_options(std::string_view text) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text, ',')) {
    if (pieces.size() > 1 &&
        (pieces.back().starts_with(kSettingPrefix) || pieces.back().starts_with("cpus=")) &&
        !contains(piece, "=")) {
      pieces.back() += fmt::format(",{}", piece);
    } else {
      pieces.emplace_back(trim(piece));
    }
  }
  return pieces;
}

bool names_a_path(std::string_view key, std::string_view value) {
  const std::string words = lowercase(key);
  const auto has = [&](const char* word) { return contains(words, word); };
  return trim(key) == "lib=" || trim(key) == "ops=" || has("path") || has("file") || has("dir") ||
         trim(value).find_first_of("/.~") == 0;
}

// "threads=1/2" as "threads=1" and "threads=2".
std::vector<std::string> alternatives(std::string_view piece, char separator) {
  const std::string_view key = piece.substr(0, piece.find(separator) + 1);
  const std::string_view values = piece.substr(key.size());
  if (names_a_path(key, values)) return {std::string(piece)};
  std::vector<std::string> choices;
  for (const std::string_view value : split(values, '/'))
    choices.push_back(fmt::format("{}{}", key, trim(value)));
  return choices;
}

BackendSpec parse(std::string_view text) {
  const std::vector<std::string> pieces = split_options(text);
  const auto name = split(pieces.front(), ':');
  if (name.size() > 2 || name.front().empty() || name.back().empty() ||
      contains(pieces.front(), "=")) {
    throw usage_error("it must start with ENGINE or ENGINE:VARIANT")
        .with_hint("for example litert:xnnpack,threads=2");
  }
  BackendSpec spec{.engine = lowercase(name.front())};
  if (name.size() == 2) spec.variant = lowercase(name.back());

  std::set<std::string_view> seen;
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    if (piece.empty()) throw usage_error("an option is missing after a comma");
    const std::size_t equals = std::min(piece.find('='), piece.size());
    const std::string_view key = trim(piece.substr(0, equals));
    if (key != "ops" && !seen.insert(key).second) throw usage_error("'{}' is given twice", key);
    apply_option(spec, key, trim(piece.substr(std::min(equals + 1, piece.size()))));
  }
  return spec;
}

}  // namespace

std::string BackendSpec::name() const { return variant.empty() ? engine : engine + ":" + variant; }

std::string BackendSpec::text() const {
  std::string out = name();
  if (threads) out += ",threads=" + (*threads == kAllThreads ? "all" : std::to_string(*threads));
  if (!cpus.empty()) out += ",cpus=" + cpus;
  if (precision) out += fmt::format(",precision={}", name_of(*precision));
  if (!library.empty()) out += ",lib=" + library;
  for (const std::string& path : operator_libraries) out += ",ops=" + path;
  for (const auto& [key, value] : settings) {
    out += fmt::format(",{}{}={}", kSettingPrefix, key, value);
  }
  return out;
}

BackendSpec parse_backend_spec(std::string_view text) {
  return in_context(fmt::format("backend '{}'", text), [&] { return parse(text); });
}

std::vector<BackendSpec> parse_backend_sweep(std::string_view text) {
  const std::vector<std::string> pieces = split_options(text);
  std::vector<std::string> texts = alternatives(pieces.front(), ':');
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    std::vector<std::string> longer;
    for (const std::string& start : texts) {
      for (const std::string& choice : alternatives(piece, '='))
        longer.push_back(fmt::format("{},{}", start, choice));
    }
    if (longer.size() > kLongestSweep)
      throw usage_error("backend '{}' makes more than {} combinations", text, kLongestSweep);
    texts = std::move(longer);
  }
  std::vector<BackendSpec> specs(texts.size());
  std::ranges::transform(texts, specs.begin(), parse_backend_spec);
  return specs;
}

}  // namespace nnlap
