#pragma once

#include <optional>

#include "core/tensor/tensor_spec.h"
#include "device/engine/litert/buffer.h"

namespace nnlap::litert {

// Where LiteRT writes one output. It has spare room only if a run decides its size: LiteRT fills
// the whole buffer from an output that it has worked out beforehand, however small that is.
class OutputBuffer {
 public:
  OutputBuffer(const Api& api, TensorSpec spec);

  const Buffer& buffer() const { return buffer_; }

  void fit(Shape planned);
  void bind(std::span<std::byte> memory);

  // After a failed run, which LiteRT does not explain: true if it now has more room to try with.
  bool grow(Shape reached);

  // `bytes` are its own, or those of another port with the same tensor.
  TensorView read(const Shape& shape, std::span<const std::byte> bytes);

  // True only of new memory, when first asked. A small output may look so by chance.
  bool looks_unwritten();

 private:
  const Api* api_;
  TensorSpec spec_;
  std::size_t spare_;
  AlignedBuffer memory_;
  bool is_marked_ = false;
  Buffer buffer_;
  std::optional<Tensor> strings_;
};

}  // namespace nnlap::litert
