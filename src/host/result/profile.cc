#include "host/result/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace nnlap {
namespace {

// Profilers count whole microseconds.
constexpr double kLeastTimeForARate = 5000;

std::optional<double> per_nanosecond(std::optional<double> work, const OperatorTime& row) {
  if (!work || row.time < kLeastTimeForARate * std::max(row.calls, 1.0)) return std::nullopt;
  return *work / row.time;
}

}  // namespace

std::string OperatorPlace::text() const {
  if (part != 0) return fmt::format("{}:{}:{}", part, graph, index);
  return graph != 0 ? fmt::format("{}:{}", graph, index) : std::to_string(index);
}

std::optional<double> OperatorTime::gigaflops() const {
  return per_nanosecond(
      multiply_accumulates ? std::optional(2 * *multiply_accumulates) : std::nullopt, *this);
}

std::optional<double> OperatorTime::gigabytes_per_second() const {
  return per_nanosecond(bytes, *this);
}

double Roofline::least_time(double multiply_accumulates, double bytes) const {
  return std::max(2 * multiply_accumulates / gigaflops, bytes / gigabytes_per_second);
}

double Profile::unaccounted() const {
  double rest = run_time;
  for (const OperatorTime& row : operators) rest -= row.time;
  return rest;
}

std::vector<TypeTime> Profile::by_type() const {
  std::map<std::string, TypeTime> totals;
  for (const OperatorTime& row : operators) {
    const std::string type = row.type + (row.mapping == Mapping::kInserted ? " (inserted)" : "");
    TypeTime& total = totals.try_emplace(type, TypeTime{type}).first->second;
    ++total.count;
    total.time += row.time;
  }
  std::vector<TypeTime> types;
  for (auto& [type, total] : totals) types.push_back(std::move(total));
  std::ranges::stable_sort(types, std::greater(), &TypeTime::time);
  return types;
}

std::string_view name_of(Mapping mapping) {
  constexpr std::array kNames{"exact", "guess", "inserted", "unmapped"};
  return kNames.at(static_cast<std::size_t>(mapping));
}

std::string_view name_of(AdviceKind kind) {
  constexpr std::array kNames{"fallback", "layout", "under_roofline", "faster_elsewhere"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace nnlap
