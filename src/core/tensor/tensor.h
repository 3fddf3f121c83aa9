#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/element_type.h"
#include "core/tensor/shape.h"

// The tensor module holds tensors and what is said of them, for every format and engine alike.
//
// Functions take a TensorView; a Tensor owns the memory behind one. A TensorSpec (tensor_spec.h) is
// what a model declares, and may leave the shape free. shared_tensor.h passes tensors between
// processes, convert.h and quantized.h change their types, and closeness.h compares them.
namespace nnlap {

// A tensor in someone else's memory: row-major, in native byte order, not necessarily aligned.
// Each string is a 32-bit length followed by that many bytes.
struct TensorView {
  ElementType type = ElementType::kOther;
  Shape shape;
  std::span<const std::byte> bytes;

  std::int64_t count() const { return element_count(shape); }
  std::vector<std::string_view> strings() const;
};

// The size of a tensor of any type but string.
std::size_t byte_size(ElementType type, std::span<const std::int64_t> shape);

// Memory that every engine accepts: aligned for the widest vectors, and padded because XNNPACK
// reads past the end. It starts uninitialised, so that pages nobody touches cost nothing.
class AlignedBuffer {
 public:
  static constexpr std::size_t kAlignment = 64;

  explicit AlignedBuffer(std::size_t size = 0);

  std::span<std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_;
};

// A tensor that owns its elements.
class Tensor {
 public:
  // The elements start uninitialised. Not for strings.
  Tensor(ElementType type, Shape shape);
  explicit Tensor(const TensorView& original);
  static Tensor of_strings(Shape shape, std::span<const std::string_view> strings);

  const TensorView& view() const { return view_; }
  std::span<std::byte> bytes() const { return storage_.bytes(); }

  // Copies `other` in. Returns true if that changed the type, shape or address, so that whatever
  // wraps this tensor must be made anew; otherwise it allocates nothing.
  bool assign(const TensorView& other);

 private:
  Tensor(ElementType type, Shape shape, std::size_t size);

  AlignedBuffer storage_;
  TensorView view_;
};

}  // namespace nnlap
