#include "host/report/text/profile_figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr int kMostFigureDigits = 3;

int leading_place(double value) { return static_cast<int>(std::floor(std::log10(value))); }

std::string to_digits(double value, int digits) {
  if (value <= 0) return "0";
  const double step = std::pow(10.0, leading_place(value) + 1 - digits);
  const double rounded = std::round(value / step) * step;
  return fmt::format("{:.{}f}", rounded, std::max(digits - 1 - leading_place(rounded), 0));
}

// As format_time, without the decimals that are finer than `step`.
std::string time_in_steps(double nanoseconds, double step) {
  const double steps = std::max(std::round(nanoseconds / step), 1.0);
  if (steps > 100) return format_time(nanoseconds);
  const std::string text = format_time(steps * step);
  return to_digits(std::stod(text), leading_place(steps) + 1) + text.substr(text.find(' '));
}

}  // namespace

std::string ProfileFigures::time(double nanoseconds) const {
  const double size = std::abs(nanoseconds);
  if (resolution_ > 0 && size < resolution_ / 2) return "<" + time_in_steps(0, resolution_);
  return (nanoseconds < 0 ? "-" : "") +
         (resolution_ > 0 ? time_in_steps(size, resolution_) : format_time(size));
}

std::string ProfileFigures::share(double nanoseconds) const {
  return fmt::format("{:.{}f}%", 100 * nanoseconds / run_time_,
                     1000 * resolution_ > run_time_ ? 0 : 1);
}

std::string ProfileFigures::rate(const OperatorTime& row) const {
  if (const auto rate = row.gigaflops()) return to_digits(*rate, digits_of(row)) + " GFLOP/s";
  const auto rate = row.gigabytes_per_second();
  return rate ? to_digits(*rate, digits_of(row)) + " GB/s" : "";
}

std::string ProfileFigures::roofline_share(const OperatorTime& row) const {
  if (!row.roofline_share) return "";
  const double percent = 100 * *row.roofline_share;
  if (percent < 1) return "<1%";
  if (percent > 100) return ">100%";
  return to_digits(percent, std::min(digits_of(row), percent < 10 ? 1 : 2)) + "%";
}

int ProfileFigures::digits_of(const OperatorTime& row) const {
  if (resolution_ <= 0) return kMostFigureDigits;
  const double steps = row.time / std::max(row.calls, 1.0) / resolution_;
  return leading_place(std::clamp(std::round(steps), 1.0, 100.0)) + 1;
}

}  // namespace nnlap
