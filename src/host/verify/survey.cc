#include "host/verify/survey.h"

#include <cmath>
#include <map>

namespace nnlap::verify {
namespace {

// Outsize elements are at least this large, and this many octaves above several ordinary ones.
// What lies below the last is taken for rounding's dust, and not for ordinary.
constexpr double kLeastOutsize = 1000;
constexpr int kOctavesBelowOutsize = 8;
constexpr std::int64_t kLeastOrdinaryElements = 4;
constexpr double kLeastOrdinary = 1e-4;

template <typename Body>
void for_each_real(const Coding& coding, const TensorView& tensor, const Body& body) {
  std::vector<double> reals;
  for_each_stretch(tensor.count(), [&](std::int64_t first, std::int64_t count) {
    reals.resize(count);
    coding.read(tensor, first, reals);
    std::ranges::for_each(reals, body);
  });
}

double find_outsize(const Coding& coding, const Tensors& tensors) {
  std::map<int, std::int64_t> by_octave;
  for (const HeldTensor& tensor : tensors) {
    for_each_real(coding, tensor.view(), [&](double real) {
      if (std::isfinite(real) && std::abs(real) >= kLeastOrdinary) ++by_octave[std::ilogb(real)];
    });
  }
  std::int64_t below = 0;
  int last = 0;
  for (const auto& [octave, count] : by_octave) {
    if (below >= kLeastOrdinaryElements && octave - last > kOctavesBelowOutsize &&
        std::ldexp(2, octave) > kLeastOutsize)
      return std::ldexp(1, octave - 1);
    below += count;
    last = octave;
  }
  return Spread{}.outsize;
}

}  // namespace

Spread spread_of(const Coding& coding, const Tensors& tensors) {
  Spread spread;
  auto& [low, high] = spread.range;
  for (const HeldTensor& tensor : tensors) {
    bool has_nan = false;
    for_each_real(coding, tensor.view(), [&](double real) {
      has_nan |= std::isnan(real);
      if (!std::isfinite(real)) return;
      low = std::min(low, real);
      high = std::max(high, real);
    });
    spread.samples_with_nan += has_nan ? 1 : 0;
  }
  if (std::max(-low, high) >= kLeastOutsize) spread.outsize = find_outsize(coding, tensors);
  return spread;
}

Closeness closeness_of(const Evidence& evidence, std::size_t sample, double outsize, bool coarse) {
  constexpr double kOutsizeMatch = 1e-2;
  Closeness closeness;
  double error_squared = 0;
  double actual_squared = 0;
  double reference_squared = 0;
  double product = 0;
  const auto add = [&](std::int64_t index, double actual, double reference) {
    const double error = std::abs(actual - reference);
    const bool masked = coarse && are_both_masked(actual, reference);
    if (!std::isfinite(error) || masked) {
      const bool equal = actual == reference || (std::isnan(actual) && std::isnan(reference));
      closeness.unequal += equal ? 0 : 1;
      closeness.unmatched_non_finite += equal || masked ? 0 : 1;
      return;
    }
    closeness.unequal += static_cast<std::int64_t>(error > 0);
    if (error > closeness.max_error) {
      closeness.max_error = error;
      closeness.worst_index = index;
    }
    if (std::abs(reference) >= outsize && error <= kOutsizeMatch * std::abs(reference)) return;
    ++closeness.compared;
    closeness.reference_peak = std::max(closeness.reference_peak, std::abs(reference));
    error_squared += error * error;
    actual_squared += actual * actual;
    reference_squared += reference * reference;
    product += actual * reference;
  };
  std::vector<double> ours;
  std::vector<double> theirs;
  for_each_stretch(evidence.actual[sample]->count(), [&](std::int64_t first, std::int64_t count) {
    ours.resize(count);
    theirs.resize(count);
    evidence.ours.read(evidence.actual[sample].view(), first, ours);
    evidence.theirs.read(evidence.reference[sample].view(), first, theirs);
    for (std::int64_t i = 0; i < count; ++i) add(first + i, ours[i], theirs[i]);
  });
  if (error_squared > 0) {
    const double lengths = std::sqrt(actual_squared) * std::sqrt(reference_squared);
    closeness.relative_error =
        reference_squared > 0 ? std::sqrt(error_squared / reference_squared) : 1;
    closeness.cosine = lengths > 0 ? product / lengths : 0;
  }
  return closeness;
}

}  // namespace nnlap::verify
