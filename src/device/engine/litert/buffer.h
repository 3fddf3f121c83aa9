#pragma once

#include "core/base/handle.h"
#include "core/tensor/tensor.h"
#include "device/engine/litert/api.h"

namespace nnlap::litert {

ElementType element_type_of(int code);
Shape shape_of(const Layout& layout);
Layout layout_of(const Shape& shape);

// Our memory, lent to LiteRT as a tensor buffer.
class Buffer {
 public:
  Buffer() = default;
  // `capacity` may exceed what the shape needs.
  Buffer(const Api& api, ElementType type, const Shape& shape, std::size_t capacity);

  // Someone else's memory, which must outlive it.
  Buffer(const Api& api, ElementType type, const Shape& shape, std::span<std::byte> memory);

  TensorBuffer* get() const { return handle_.get(); }
  std::span<std::byte> bytes() const { return bytes_; }
  const TensorType& type() const { return type_; }

 private:
  void wrap(const Api& api, ElementType type, const Shape& shape);

  AlignedBuffer memory_;
  std::span<std::byte> bytes_;
  TensorType type_;
  Handle<TensorBuffer> handle_;
};

// LiteRT stores strings as a count, the offset of each and of the end, and then the text.
std::vector<std::byte> pack_strings(const TensorView& tensor);
Tensor unpack_strings(Shape shape, std::span<const std::byte> packed);

}  // namespace nnlap::litert
