#include "core/tensor/stack.h"

#include <algorithm>
#include <vector>

namespace nnlap {

bool can_stack(std::span<const Tensor> tensors) {
  return std::ranges::all_of(tensors, [&](const Tensor& tensor) {
    const TensorView& first = tensors.front().view();
    return tensor.view().type == first.type && tensor.view().shape == first.shape;
  });
}

Tensor stack(std::span<const Tensor> tensors) {
  std::vector<std::byte> bytes;
  std::int64_t elements = 0;
  for (const Tensor& tensor : tensors) {
    const TensorView& view = tensor.view();
    bytes.insert(bytes.end(), view.bytes.begin(), view.bytes.end());
    elements += view.count();
  }
  const TensorView& first = tensors.front().view();
  Shape shape{elements};
  if (can_stack(tensors)) {
    shape = first.shape;
    shape.insert(shape.begin(), std::ssize(tensors));
  }
  return Tensor(TensorView{first.type, std::move(shape), bytes});
}

}  // namespace nnlap
