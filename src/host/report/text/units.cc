#include "host/report/text/units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>

namespace nnlap {
namespace {

std::string scaled(double value, double step, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return (unit == 0 ? fmt::format("{:.0f}", value) : format_number(value)) + units[unit];
}

}  // namespace

TimeUnit::TimeUnit(double nanoseconds) {
  for (const char* larger : {"µs", "ms", "s"}) {
    if (nanoseconds / size_ < 999.5) return;
    size_ *= 1000;
    name_ = larger;
  }
}

std::string TimeUnit::number(double nanoseconds) const {
  return format_number(nanoseconds / size_);
}

std::string format_time(double nanoseconds) { return TimeUnit(nanoseconds).with_unit(nanoseconds); }

std::string format_time(std::int64_t nanoseconds) {
  return format_time(static_cast<double>(nanoseconds));
}

std::string format_number(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{:.0f}", std::abs(value));
  const double rounded_up = std::abs(value) / 0.9995;  // 9.996 has the digits of 10.0.
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(rounded_up)));
  return fmt::format("{:.{}f}", value, std::max(decimals, 0));
}

std::string format_steps(double steps) {
  return fmt::format("{:.0f} step{}", std::trunc(steps), std::trunc(steps) == 1 ? "" : "s");
}

std::string format_count(double count) {
  return scaled(count, 1000, std::array{"", " k", " M", " G", " T"});
}

std::string format_kilobytes(double kilobytes) {
  return scaled(kilobytes * 1024, 1024, std::array{" B", " kB", " MB", " GB", " TB"});
}

std::string format_bytes(std::int64_t bytes) {
  return format_kilobytes(static_cast<double>(bytes) / 1024);
}

}  // namespace nnlap
