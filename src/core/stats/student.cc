#include "core/stats/student.h"

#include <cmath>
#include <numbers>

namespace nnlap {
namespace {

// P(|t| < sqrt(degrees) * tan(angle)), which for whole degrees is a finite series.
double probability_within(std::size_t degrees, double angle) {
  const bool odd = degrees % 2 != 0;
  const double cosine = std::cos(angle);
  double sum = 0;
  double term = odd ? cosine : 1;
  for (std::size_t k = odd ? 3 : 2; k <= degrees; k += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(k - 1) / static_cast<double>(k);
  }
  return odd ? (angle + (std::sin(angle) * sum)) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double student_bound(std::size_t degrees_of_freedom, double risk) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (probability_within(degrees_of_freedom, middle) < 1 - risk ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees_of_freedom)) * std::tan(high);
}

}  // namespace nnlap
