#include "tensor/closeness.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tensor/convert.h"
#include "tensor/elements.h"

namespace nnlap {
namespace {

template <typename T>
Closeness measure_numbers(const TensorView& actual, const TensorView& reference, double zero) {
  Closeness closeness;
  double error_squared = 0;
  double actual_squared = 0;
  double reference_squared = 0;
  double product = 0;
  for (std::int64_t i = 0, count = actual.count(); i < count; ++i) {
    const T stored_actual = load_element<T>(actual.bytes, i);
    const T stored_reference = load_element<T>(reference.bytes, i);
    const double a = static_cast<double>(stored_actual) - zero;
    const double r = static_cast<double>(stored_reference) - zero;
    bool equal = a == r || (std::isnan(a) && std::isnan(r));
    // A double cannot tell all 64-bit integers apart.
    if constexpr (std::is_integral_v<T>) equal = stored_actual == stored_reference;
    closeness.unequal += equal ? 0 : 1;
    if (!std::isfinite(a) || !std::isfinite(r)) {
      closeness.unmatched_non_finite += equal ? 0 : 1;
      continue;
    }
    const double error = std::abs(a - r);
    if (error > closeness.max_error) {
      closeness.max_error = error;
      closeness.worst_index = i;
    }
    closeness.reference_peak = std::max(closeness.reference_peak, std::abs(r));
    error_squared += error * error;
    actual_squared += a * a;
    reference_squared += r * r;
    product += a * r;
  }
  if (error_squared > 0) {
    const double lengths = std::sqrt(actual_squared) * std::sqrt(reference_squared);
    closeness.relative_error =
        reference_squared > 0 ? std::sqrt(error_squared / reference_squared) : 1;
    closeness.cosine = lengths > 0 ? product / lengths : 0;
  }
  return closeness;
}

Closeness measure_strings(const TensorView& actual, const TensorView& reference) {
  const auto actual_strings = actual.strings();
  const auto reference_strings = reference.strings();
  Closeness closeness;
  for (std::size_t i = 0; i < actual_strings.size(); ++i) {
    if (actual_strings[i] == reference_strings.at(i)) continue;
    if (closeness.unequal++ == 0) closeness.worst_index = static_cast<std::int64_t>(i);
  }
  return closeness;
}

}  // namespace

Closeness measure_closeness(const TensorView& actual, const TensorView& reference, double zero) {
  if (actual.type == ElementType::kString) return measure_strings(actual, reference);
  return visit_element_type(
      actual.type, [&]<typename T>(T) { return measure_numbers<T>(actual, reference, zero); });
}

double top_agreement(const TensorView& actual, const TensorView& reference, std::int64_t k) {
  const std::int64_t width = actual.shape.back();
  const auto highest = [&](const TensorView& tensor, std::int64_t first) {
    std::vector<std::pair<Exact, std::int64_t>> ranked;
    for (std::int64_t i = 0; i < width; ++i) {
      const Exact value = number_at(tensor, first + i);
      ranked.emplace_back(std::isnan(value) ? std::numeric_limits<Exact>::infinity() : -value, i);
    }
    std::ranges::partial_sort(ranked, ranked.begin() + k);
    std::vector<std::int64_t> places;
    for (const auto& [value, place] : std::span(ranked).first(k)) places.push_back(place);
    return places;
  };
  std::int64_t shared = 0;
  std::int64_t total = 0;
  for (std::int64_t first = 0, count = actual.count(); first < count; first += width, total += k) {
    const std::vector<std::int64_t> ours = highest(actual, first);
    for (const std::int64_t place : highest(reference, first))
      shared += std::ranges::count(ours, place);
  }
  return static_cast<double>(shared) / static_cast<double>(total);
}

std::int64_t count_nans(const TensorView& tensor) {
  if (!is_float(tensor.type)) return 0;
  return visit_element_type(tensor.type, [&]<typename T>(T) {
    std::int64_t nans = 0;
    for (std::int64_t i = 0, count = tensor.count(); i < count; ++i) {
      nans += std::isnan(static_cast<double>(load_element<T>(tensor.bytes, i))) ? 1 : 0;
    }
    return nans;
  });
}

}  // namespace nnlap
