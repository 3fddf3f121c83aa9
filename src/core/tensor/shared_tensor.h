#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "core/tensor/tensor.h"

namespace nnlap {

// Where in a file a tensor's bytes stand. This is how tensors pass between processes.
struct TensorLocation {
  ElementType type = ElementType::kOther;
  Shape shape;
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Appends the tensor to `file`. The location is good for as long as `file` lives.
TensorLocation share_tensor(const TensorView& tensor, MemoryFile& file);

// The tensor at a location, within a mapping of its file.
TensorView view_in(const MappedFile& file, const TensorLocation& location);

// A tensor and whatever keeps its elements alive. Copies share them.
class HeldTensor {
 public:
  explicit HeldTensor(Tensor tensor);
  // Reads the tensor in place. It stays valid after the file is closed or deleted.
  explicit HeldTensor(const TensorLocation& location);

  const TensorView& view() const { return view_; }
  const TensorView* operator->() const { return &view_; }

  // The same elements under a type of the same size, or a shape of the same count.
  HeldTensor reinterpreted(ElementType type, Shape shape) const;

  // Where another process can map it: its own file if it has one, or else a copy in `spill`.
  TensorLocation share(MemoryFile& spill) const;

 private:
  TensorView view_;
  std::shared_ptr<const void> owner_;
  std::string path_;
  std::uint64_t offset_ = 0;
};

}  // namespace nnlap
