#pragma once

#include <optional>

#include "core/tensor/tensor.h"
#include "device/engine/ort/api.h"

namespace nnlap::ort {

// Turns tensors into ONNX Runtime's values, and back.
class Values {
 public:
  explicit Values(const Api& api);

  // The value uses `memory`, which must outlive it. That is ordinary memory, unless a device's
  // `place` is given.
  Handle<Value> wrap(ElementType type, const Shape& shape, std::span<std::byte> memory,
                     const MemoryInfo* place = nullptr) const;

  // As `wrap`, except that strings are copied.
  Handle<Value> as_tensor(const Tensor& tensor) const;

  // A list of the tensor's slices along its first axis. The tensor must outlive the value.
  Handle<Value> as_sequence(const Tensor& tensor) const;

  // The view is of the value's own memory, or else of `copy`. A sequence's tensors are stacked, or
  // joined end to end if their shapes differ. An empty sequence or optional has `declared` as its
  // type, and no elements. A map has no type.
  TensorView read(Value* value, ElementType declared, std::optional<Tensor>& copy) const;

  bool is_tensor(const Value* value) const;

 private:
  Handle<Value> copy_strings(const Shape& shape, std::span<const std::string_view> strings) const;
  Tensor read_strings(const Value* value, const Shape& shape) const;
  TensorView read_tensor(Value* value, std::optional<Tensor>& copy) const;
  TensorView read_sequence(const Value* value, ElementType declared,
                           std::optional<Tensor>& copy) const;
  int kind_of_value(const Value* value) const;

  const Api* api_;
  Handle<MemoryInfo> memory_;
  void* allocator_ = nullptr;
};

}  // namespace nnlap::ort
