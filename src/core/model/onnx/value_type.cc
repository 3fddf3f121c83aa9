#include "core/model/onnx/value_type.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/onnx/tensor_proto.h"

namespace nnlap::onnx {
namespace {

std::string_view type_in(std::string_view value_info) {
  return find_field(value_info, ValueInfoField::kType).bytes;
}

// The type of what a sequence or an optional holds. Empty if `type` is not of that kind.
std::string_view type_held(std::string_view type, std::uint32_t kind) {
  return find_field(find_field(type, kind).bytes, HolderTypeField::kElementType).bytes;
}

void read_type(std::string_view type, TensorSpec& spec) {
  const std::string_view tensor = find_field(type, TypeField::kTensorType).bytes;
  const auto code = static_cast<int>(find_field(tensor, TensorTypeField::kElementType).varint);
  spec.type = type_of_code(type_codes(), code);

  const Field shape_field = find_field(tensor, TensorTypeField::kShape);
  if (shape_field.number == 0) return;
  Shape shape;
  spec.dimension_names.clear();
  for_each_field(shape_field.bytes, [&](const Field& dimension) {
    const Field size = find_field(dimension.bytes, DimensionField::kSize);
    shape.push_back(size.is_varint ? std::max(size.integer(), kFreeDimension) : kFreeDimension);
    limits::kRank.require(shape.size());
    spec.dimension_names.emplace_back(find_field(dimension.bytes, DimensionField::kName).bytes);
  });
  spec.shape = std::move(shape);
}

}  // namespace

Holder holder_of(std::string_view value_info) {
  const std::string_view type = type_in(value_info);
  if (find_field(type, TypeField::kSequenceType).number != 0) return Holder::kSequence;
  if (find_field(type, TypeField::kOptionalType).number != 0) return Holder::kOptional;
  const bool is_tensor = type.empty() || find_field(type, TypeField::kTensorType).number != 0;
  return is_tensor ? Holder::kTensor : Holder::kOther;
}

void read_tensor_type(std::string_view value_info, TensorSpec& spec) {
  read_type(type_in(value_info), spec);
}

void read_port_type(std::string_view value_info, TensorSpec& spec) {
  std::string_view type = type_in(value_info);
  if (holder_of(value_info) == Holder::kOptional) type = type_held(type, TypeField::kOptionalType);
  const std::string_view element = type_held(type, TypeField::kSequenceType);
  if (element.empty()) {
    read_type(type, spec);
    return;
  }
  spec = {.name = spec.name};
  read_type(element, spec);
  spec.sequence = spec.type != ElementType::kOther;
  if (!spec.shape) return;
  spec.shape->insert(spec.shape->begin(), kFreeDimension);
  spec.dimension_names.insert(spec.dimension_names.begin(), spec.name + "_count");
}

}  // namespace nnlap::onnx
