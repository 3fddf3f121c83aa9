#include "core/model/onnx/tensor_proto.h"

#include <array>
#include <protozero/pbf_writer.hpp>

#include "core/base/text.h"
#include "core/model/onnx/fields.h"
#include "core/model/onnx/protobuf.h"
#include "core/model/weights.h"

namespace nnlap::onnx {
namespace {

enum EntryField : std::uint8_t { kKey = 1, kValue = 2 };

using enum ElementType;

constexpr auto kTypes = std::to_array<TypeCode>({
    {kF32, 1},     {kU8, 2},      {kI8, 3},      {kU16, 4},     {kI16, 5},     {kI32, 6},
    {kI64, 7},     {kString, 8},  {kBool, 9},    {kF16, 10},    {kF64, 11},    {kU32, 12},
    {kU64, 13},    {kBF16, 16},   {kF8E4M3, 17}, {kF8E4M3, 18}, {kF8E5M2, 19}, {kF8E5M2, 20},
    {kU4, 21},     {kI4, 22},     {kF4E2M1, 23}, {kF8E8M0, 24}, {kU2, 25},     {kI2, 26},
    {kF6E2M3, 27}, {kF6E3M2, 28},
});

}  // namespace

std::span<const TypeCode> type_codes() { return kTypes; }

TensorProto::TensorProto(std::string_view message) : message_(message) {
  for_each_field(message, [&](const Field& field) {
    if (field.number == TensorField::kDims) field.append_integers(shape_);
    if (field.number == TensorField::kDataType)
      type_ = type_of_code(kTypes, static_cast<int>(field.varint));
    if (field.number == TensorField::kName) name_ = field.bytes;
    if (field.number == TensorField::kExternalData) read_external_entry(field.bytes);
  });
  in_context(name_, [&] { element_count(shape_); });
}

std::string TensorProto::with_data(std::string_view elements) const {
  std::string message;
  for_each_field(message_, [&](const Field& field) {
    if (field.number != TensorField::kExternalData && field.number != TensorField::kDataLocation)
      message += field.whole;
  });
  protozero::pbf_writer(message).add_bytes(TensorField::kRawData, elements.data(), elements.size());
  return message;
}

std::string TensorProto::with_location(std::string_view location) const {
  std::string message;
  for_each_field(message_, [&](const Field& field) {
    if (field.number != TensorField::kExternalData ||
        find_field(field.bytes, kKey).bytes != "location")
      message += field.whole;
  });
  protozero::pbf_writer writer(message);
  protozero::pbf_writer entry(writer, TensorField::kExternalData);
  entry.add_string(kKey, "location");
  entry.add_string(kValue, location.data(), location.size());
  entry.commit();
  return message;
}

std::uint64_t TensorProto::external_length() const {
  return external_->length.value_or(stored_size(type_, shape_));
}

void TensorProto::read_external_entry(std::string_view entry) {
  const std::string_view key = find_field(entry, kKey).bytes;
  const std::string_view value = find_field(entry, kValue).bytes;
  ExternalData& external = external_ ? *external_ : external_.emplace();
  if (key == "location") external.location = value;
  if (key == "offset") external.offset = parse_unsigned(value).value_or(0);
  if (key == "length") external.length = parse_unsigned(value);
}

Tensor TensorProto::decode() const {
  std::string little_endian;
  std::vector<std::string_view> strings;
  for_each_field(message_, [&](const Field& field) {
    if (field.number == TensorField::kRawData || field.number == TensorField::kFloatData ||
        field.number == TensorField::kDoubleData) {
      little_endian += field.bytes;
    } else if (field.number == TensorField::kStringData) {
      strings.push_back(field.bytes);
    } else if (field.number == TensorField::kInt32Data || field.number == TensorField::kInt64Data ||
               field.number == TensorField::kUint64Data) {
      // The integer fields also carry narrower integers, bools and the bits of 16-bit floats.
      std::vector<std::int64_t> integers;
      field.append_integers(integers);
      for (const std::int64_t& integer : integers) {
        little_endian += as_text(std::as_bytes(std::span(&integer, 1)).first(size_of(type_)));
      }
    }
  });

  const bool complete = type_ == kString ? std::ssize(strings) == element_count(shape_)
                                         : little_endian.size() == byte_size(type_, shape_);
  if (!complete) {
    throw usage_error("tensor '{}' is damaged: its data does not fill shape {}", name_,
                      format_shape(shape_));
  }
  if (type_ == kString) return Tensor::of_strings(shape_, strings);
  return Tensor(TensorView{type_, shape_, std::as_bytes(std::span(little_endian))});
}

std::string_view name_of_sparse(std::string_view message) {
  return find_field(find_field(message, SparseTensorField::kValues).bytes, TensorField::kName)
      .bytes;
}

std::string serialize_tensor(std::string_view name, const TensorView& tensor) {
  std::string message;
  protozero::pbf_writer writer(message);
  for (const std::int64_t size : tensor.shape) writer.add_int64(TensorField::kDims, size);
  writer.add_int32(TensorField::kDataType, code_of_type(kTypes, tensor.type).value_or(0));
  writer.add_string(TensorField::kName, name.data(), name.size());
  if (tensor.type == kString) {
    for (const std::string_view text : tensor.strings()) {
      writer.add_bytes(TensorField::kStringData, text.data(), text.size());
    }
  } else {
    writer.add_bytes(TensorField::kRawData, as_text(tensor.bytes).data(), tensor.bytes.size());
  }
  return message;
}

}  // namespace nnlap::onnx
