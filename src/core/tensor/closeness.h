#pragma once

#include <cstdint>

#include "core/tensor/tensor.h"

namespace nnlap {

// How near a tensor is to a reference, in real units or in steps. The distances cover the elements
// that are finite in both.
struct Closeness {
  std::int64_t unequal = 0;               // Elements that are not the same; NaN is the same as NaN.
  std::int64_t unmatched_non_finite = 0;  // Unequal elements with a NaN or infinity on a side.
  std::int64_t compared = 0;              // Elements that the distances cover.
  double max_error = 0;
  std::int64_t worst_index = 0;
  double reference_peak = 0;  // The reference's largest magnitude.
  double relative_error = 0;  // |actual - reference| / |reference|, as Euclidean lengths.
  double cosine = 1;
};

// The elements whose bytes are not the same. If the counts differ, that is all of them.
std::int64_t count_unequal(const TensorView& a, const TensorView& b);

// The share of the reference's `k` highest elements, along the last axis, that are among the
// actual's `k` highest. Of equal elements, the earlier ranks higher. That axis must have `k`. Rows
// that are flat in both have no ranking, and are left out.
double top_agreement(const TensorView& actual, const TensorView& reference, std::int64_t k);

std::int64_t count_nans(const TensorView& tensor);

}  // namespace nnlap
