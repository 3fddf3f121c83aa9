#include "core/tensor/quantized.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/convert.h"
#include "core/tensor/elements.h"

namespace nnlap {

bool holds_reals(const TensorSpec& spec) {
  return is_float(spec.type) || (is_integer(spec.type) && spec.quantization &&
                                 spec.quantization->channels == 1 && spec.quantization->scale > 0);
}

Tensor to_reals(const TensorView& stored, const TensorSpec& spec) {
  const Quantization scheme = spec.quantization.value_or(Quantization{});
  Tensor reals(ElementType::kF32, stored.shape);
  for (std::int64_t i = 0, count = stored.count(); i < count; ++i) {
    store_element(reals.bytes(), i,
                  static_cast<float>(scheme.scale * (number_at(stored, i) - scheme.zero_point)));
  }
  return reals;
}

Tensor from_reals(const TensorView& reals, const TensorSpec& spec) {
  if (is_float(spec.type)) return convert(reals, spec.type);
  const Quantization scheme = spec.quantization.value_or(Quantization{});
  Tensor stored(spec.type, reals.shape);
  visit_element_type(spec.type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      for (std::int64_t i = 0, count = reals.count(); i < count; ++i) {
        const Exact steps = std::round(number_at(reals, i) / scheme.scale) + scheme.zero_point;
        store_element(stored.bytes(), i,
                      static_cast<T>(std::fmin(std::fmax(steps, Limits::min()), Limits::max())));
      }
    }
  });
  return stored;
}

}  // namespace nnlap
