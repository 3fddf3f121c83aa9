#include "core/model/onnx/tensor_proto.h"

#include <array>
#include <protozero/pbf_writer.hpp>

#include "core/base/text.h"
#include "core/model/onnx/protobuf.h"

namespace nnlap::onnx {
namespace {

enum TensorField : std::uint8_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

enum EntryField : std::uint8_t { kKey = 1, kValue = 2 };

using enum ElementType;

constexpr auto kTypes = std::to_array<TypeCode>({
    {kF32, 1},
    {kU8, 2},
    {kI8, 3},
    {kU16, 4},
    {kI16, 5},
    {kI32, 6},
    {kI64, 7},
    {kString, 8},
    {kBool, 9},
    {kF16, 10},
    {kF64, 11},
    {kU32, 12},
    {kU64, 13},
    {kBF16, 16},
    {kU4, 21},
    {kI4, 22},
});

}  // namespace

std::span<const TypeCode> type_codes() { return kTypes; }

TensorProto::TensorProto(std::string_view message) : message_(message) {
  for_each_field(message, [&](const Field& field) {
    if (field.number == kDims) field.append_integers(shape_);
    if (field.number == kDataType) type_ = type_of_code(kTypes, static_cast<int>(field.varint));
    if (field.number == kName) name_ = field.bytes;
    if (field.number == kExternalData) read_external_entry(field.bytes);
  });
  in_context(name_, [&] { element_count(shape_); });
}

std::string TensorProto::with_data(std::string_view elements) const {
  std::string message;
  for_each_field(message_, [&](const Field& field) {
    if (field.number != kExternalData && field.number != kDataLocation) message += field.whole;
  });
  protozero::pbf_writer(message).add_bytes(kRawData, elements.data(), elements.size());
  return message;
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
    if (field.number == kRawData || field.number == kFloatData || field.number == kDoubleData) {
      little_endian += field.bytes;
    } else if (field.number == kStringData) {
      strings.push_back(field.bytes);
    } else if (field.number == kInt32Data || field.number == kInt64Data ||
               field.number == kUint64Data) {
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

std::string serialize_tensor(std::string_view name, const TensorView& tensor) {
  std::string message;
  protozero::pbf_writer writer(message);
  for (const std::int64_t size : tensor.shape) writer.add_int64(kDims, size);
  writer.add_int32(kDataType, code_of_type(kTypes, tensor.type).value_or(0));
  writer.add_string(kName, name.data(), name.size());
  if (tensor.type == kString) {
    for (const std::string_view text : tensor.strings()) {
      writer.add_bytes(kStringData, text.data(), text.size());
    }
  } else {
    writer.add_bytes(kRawData, as_text(tensor.bytes).data(), tensor.bytes.size());
  }
  return message;
}

}  // namespace nnlap::onnx
