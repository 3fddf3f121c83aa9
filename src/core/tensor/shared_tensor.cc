#include "core/tensor/shared_tensor.h"

#include "core/base/error.h"

namespace nnlap {

TensorLocation share_tensor(const TensorView& tensor, MemoryFile& file) {
  const std::size_t offset = file.append(tensor.bytes, AlignedBuffer::kAlignment);
  return {tensor.type, tensor.shape, file.path(), offset, tensor.bytes.size()};
}

TensorView view_in(const MappedFile& file, const TensorLocation& location) {
  const auto bytes = file.bytes();
  if (location.offset > bytes.size() || location.size > bytes.size() - location.offset) {
    throw usage_error("the file ends before its tensor does");
  }
  return {location.type, location.shape, bytes.subspan(location.offset, location.size)};
}

HeldTensor::HeldTensor(Tensor tensor)
    : view_(tensor.view()), owner_(std::make_shared<Tensor>(std::move(tensor))) {}

HeldTensor::HeldTensor(const TensorLocation& location) : view_{location.type, location.shape, {}} {
  if (location.size == 0) return;
  const auto file = std::make_shared<MappedFile>(location.path);
  view_ = view_in(*file, location);
  owner_ = file;
  path_ = location.path;
  offset_ = location.offset;
}

HeldTensor HeldTensor::reinterpreted(ElementType type, Shape shape) const {
  HeldTensor copy = *this;
  copy.view_.type = type;
  copy.view_.shape = std::move(shape);
  return copy;
}

TensorLocation HeldTensor::share(MemoryFile& spill) const {
  if (path_.empty()) return share_tensor(view_, spill);
  return {view_.type, view_.shape, path_, offset_, view_.bytes.size()};
}

}  // namespace nnlap
