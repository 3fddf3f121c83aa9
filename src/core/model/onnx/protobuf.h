#pragma once

#include <cstdint>
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace nnlap::onnx {

// One field of a protocol buffer message. Unlike protozero's getters, these may be asked for the
// wrong wire type, as a damaged file will have it: they then give zero or nothing.
struct Field {
  std::uint32_t number = 0;
  std::uint64_t varint = 0;
  std::string_view bytes;  // Of a nested message, string, packed list or fixed-width number.
  bool is_varint = false;
  std::string_view whole;  // As it stands in its message, key and all.

  std::int64_t integer() const { return static_cast<std::int64_t>(varint); }

  // A repeated integer field may be packed or not.
  void append_integers(std::vector<std::int64_t>& integers) const;
};

Error damaged_message();

Field read_field(protozero::pbf_reader& reader);

template <typename Visitor>
void for_each_field(std::string_view message, const Visitor& visitor) {
  try {
    const char* start = message.data();
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
      Field field = read_field(reader);
      field.whole = {start, reader.data().data()};
      start = reader.data().data();
      visitor(field);
    }
  } catch (const protozero::exception&) {
    throw damaged_message();
  }
}

// The last occurrence of a field, or an empty one whose number is 0.
Field find_field(std::string_view message, std::uint32_t number);

}  // namespace nnlap::onnx
