#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/tensor/tensor.h"

namespace nnlap::onnx {

// The numbers of TensorProto.DataType, which ONNX Runtime's API shares.
std::span<const TypeCode> type_codes();

struct ExternalData {
  std::string location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
};

// A serialised TensorProto, read in place: the elements are not touched until decode().
class TensorProto {
 public:
  explicit TensorProto(std::string_view message);

  const std::string& name() const { return name_; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const std::optional<ExternalData>& external() const { return external_; }
  std::uint64_t external_length() const;  // A file need not state it.

  // Not for external data, nor for types that a Tensor cannot hold.
  Tensor decode() const;

  // The message again, with these as its elements in place of external data.
  std::string with_data(std::string_view elements) const;

  // The message again, with its external data in the file of this name.
  std::string with_location(std::string_view location) const;

 private:
  void read_external_entry(std::string_view entry);

  std::string_view message_;
  std::string name_;
  ElementType type_ = ElementType::kOther;
  Shape shape_;
  std::optional<ExternalData> external_;
};

// Of a SparseTensorProto.
std::string_view name_of_sparse(std::string_view message);

std::string serialize_tensor(std::string_view name, const TensorView& tensor);

}  // namespace nnlap::onnx
