#include "host/verify/evidence.h"

#include <algorithm>

#include "core/tensor/elements.h"

namespace nnlap::verify {

void Coding::read(const TensorView& tensor, std::int64_t first, std::span<double> reals) const {
  const Quantization scheme =
      is_integer(tensor.type) ? spec.quantization.value_or(Quantization{}) : Quantization{};
  const auto zero = static_cast<double>(scheme.zero_point);
  visit_element_type(tensor.type, [&]<typename T>(T) {
    std::int64_t index = first;
    for (double& real : reals)
      real = scheme.scale * (static_cast<double>(load_element<T>(tensor.bytes, index++)) - zero);
  });
}

std::vector<double> reals_in(const TensorView& tensor, const TensorSpec& spec) {
  std::vector<double> reals(tensor.count());
  Coding{spec}.read(tensor, 0, reals);
  return reals;
}

Tensors foils_within(Tensors reference) {
  if (!reference.empty()) std::ranges::rotate(reference, reference.begin() + 1);
  return reference;
}

}  // namespace nnlap::verify
