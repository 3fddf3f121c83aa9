#include "core/model/onnx/protobuf.h"

#include <protozero/varint.hpp>

namespace nnlap::onnx {

void Field::append_integers(std::vector<std::int64_t>& integers) const {
  if (is_varint) integers.push_back(integer());
  const char* const end = bytes.data() + bytes.size();
  for (const char* next = bytes.data(); next != end;) {
    integers.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
  }
}

Error damaged_message() {
  return usage_error("the file is truncated or damaged, or is not an ONNX file")
      .with_hint("download or copy it again");
}

Field read_field(protozero::pbf_reader& reader) {
  Field field{.number = reader.tag()};
  if (reader.wire_type() == protozero::pbf_wire_type::varint) {
    field.varint = reader.get_uint64();
    field.is_varint = true;
  } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
    const protozero::data_view view = reader.get_view();
    field.bytes = {view.data(), view.size()};
  } else {
    const char* const start = reader.data().data();
    reader.skip();
    field.bytes = {start, reader.data().data()};
  }
  return field;
}

Field find_field(std::string_view message, std::uint32_t number) {
  Field found;
  for_each_field(message, [&](const Field& field) {
    if (field.number == number) found = field;
  });
  return found;
}

}  // namespace nnlap::onnx
