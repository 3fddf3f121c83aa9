#include "host/cli/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr double kMostSeconds = 1e6;

double read_real(std::string_view text) {
  const auto value = parse_real(trim(text));
  if (!value || !std::isfinite(*value)) throw usage_error("'{}' is not a number", text);
  return *value;
}

}  // namespace

std::string read_nonempty(std::string_view text) {
  if (text.empty()) throw usage_error("its value is empty");
  return std::string(text);
}

std::int64_t read_count(std::string_view text, std::int64_t least, std::int64_t most) {
  const auto count = parse_integer(trim(text));
  if (!count || *count < least || *count > most) {
    throw usage_error("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return *count;
}

std::uint64_t read_seed(std::string_view text) {
  const auto seed = parse_unsigned(trim(text));
  if (!seed) throw usage_error("'{}' is not a whole number from 0 up", text);
  return *seed;
}

Nanoseconds read_seconds(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>(
      {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"", 1}});
  const std::string_view typed = trim(text);
  const auto& [unit, size] = *std::ranges::find_if(
      kUnits, [&](const auto& entry) { return typed.ends_with(entry.first); });
  auto seconds = parse_real(trim(typed.substr(0, typed.size() - unit.size())));
  if (seconds) *seconds *= size;
  if (!seconds || std::isnan(*seconds) || *seconds <= 0 || *seconds > kMostSeconds) {
    throw usage_error("'{}' is not a number of seconds above 0 and up to {:.0f}", text,
                      kMostSeconds);
  }
  return std::max<Nanoseconds>(1, std::llround(*seconds * kSecond));
}

double read_kilobytes(std::string_view text) {
  constexpr std::string_view kPrefixes = "kmg";
  const std::string typed = lowercase(trim(text));
  const std::size_t at = std::min(typed.find_first_of(kPrefixes), typed.size());
  const std::string unit = typed.substr(std::min(at + 1, typed.size()));
  const double size = parse_real(trim(typed.substr(0, at))).value_or(0);
  if (at == typed.size() || !std::isnormal(size) || size < 0 ||
      !(unit.empty() || unit == "b" || unit == "ib"))
    throw usage_error("'{}' is not a size in kB, MB or GB", text)
        .with_hint("give a number and its unit, as in 800M or 1.5GiB");
  return size * std::pow(1024, kPrefixes.find(typed[at]));
}

std::int64_t read_memory_limit_kb(std::string_view text) {
  constexpr double kMostKilobytes = 1e15;
  return std::llround(std::clamp(read_kilobytes(text), 1.0, kMostKilobytes));
}

double read_rate(std::string_view text) {
  constexpr double kHighestRate = 1e6;
  const double rate = read_real(text);
  if (rate < 1 / kMostSeconds || rate > kHighestRate)
    throw usage_error("'{}' is not a rate above 0 and up to {:.0f}", text, kHighestRate);
  return rate;
}

double read_percent(std::string_view text) {
  const double percent = read_real(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  if (percent < 0) throw usage_error("a percentage cannot be negative");
  return percent;
}

double read_tolerance(std::string_view text) {
  const double tolerance = read_real(text);
  if (tolerance < 0) throw usage_error("a tolerance cannot be negative");
  return tolerance;
}

double read_share(std::string_view text) {
  text = trim(text);
  const double share =
      text.ends_with('%') ? read_real(text.substr(0, text.size() - 1)) / 100 : read_real(text);
  if (share < 0) throw usage_error("it cannot be negative");
  return share;
}

double read_max_drop(std::string_view text) {
  const double drop = read_share(text);
  if (drop < 1) return drop;
  throw usage_error("'{}' would allow any loss", text)
      .with_hint("it is a share: one point is 0.01 or 1%");
}

double read_min_cosine(std::string_view text) {
  const double cosine = read_share(text);
  if (cosine > 0 && cosine <= 1) return cosine;
  throw usage_error("'{}' is not above 0 and up to 1", text).with_hint("as in 0.99 or 99%");
}

ImageLayout read_layout(std::string_view text) {
  const std::string name = lowercase(text);
  if (name != "nhwc" && name != "nchw") throw usage_error("'{}' is neither nhwc nor nchw", text);
  return name == "nhwc" ? ImageLayout::kChannelsLast : ImageLayout::kChannelsFirst;
}

Goal read_goal(std::string_view text) {
  for (const Goal goal : {Goal::kLatency, Goal::kThroughput}) {
    if (lowercase(trim(text)) == name_of(goal)) return goal;
  }
  throw usage_error("'{}' is neither latency nor throughput", text);
}

double read_degrees(std::string_view text) {
  std::string_view number = trim(text);
  for (const std::string_view unit : {"C", "°"})
    number.remove_suffix(number.ends_with(unit) ? unit.size() : 0);
  return read_real(number);
}

std::pair<std::string, std::string> read_assignment(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos)
    throw usage_error("'{}' is not KEY=VALUE", text);
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

std::vector<double> read_reals(std::string_view text) {
  std::vector<double> values;
  for (const std::string_view piece : split(text, ',')) {
    const std::size_t slash = piece.find('/');
    const double divisor = slash == std::string_view::npos ? 1 : read_real(piece.substr(slash + 1));
    if (divisor == 0) throw usage_error("'{}' divides by zero", piece);
    values.push_back(read_real(piece.substr(0, slash)) / divisor);
  }
  return values;
}

}  // namespace nnlap
