#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace nnlap {

// How near a tensor is to a reference, in stored units. The distances cover the elements that are
// finite in both.
struct Closeness {
  std::int64_t unequal = 0;               // Elements that are not the same; NaN is the same as NaN.
  std::int64_t unmatched_non_finite = 0;  // Those of them where either side is NaN or infinite.
  double max_error = 0;
  std::int64_t worst_index = 0;
  double reference_peak = 0;  // The reference's largest magnitude.
  double relative_error = 0;  // |actual - reference| / |reference|, as Euclidean lengths.
  double cosine = 1;
};

// The tensors must have one type and shape. `zero` is the stored value that stands for 0.
Closeness measure_closeness(const TensorView& actual, const TensorView& reference, double zero = 0);

// The share of the reference's `k` highest elements, along the last axis, that are among the
// actual's `k` highest. Of equal elements, the earlier ranks higher. That axis must have `k`.
double top_agreement(const TensorView& actual, const TensorView& reference, std::int64_t k);

std::int64_t count_nans(const TensorView& tensor);

}  // namespace nnlap
