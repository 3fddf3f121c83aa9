#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "core/base/error.h"
#include "core/tensor/element_type.h"
#include "core/tensor/half.h"

namespace nnlap {

// Calls `visitor(T{})` with the C++ type that stores a numeric or bool element.
template <typename Visitor>
decltype(auto) visit_element_type(ElementType type, const Visitor& visitor) {
  switch (type) {
    case ElementType::kF16:
      return visitor(Float16{});
    case ElementType::kBF16:
      return visitor(BFloat16{});
    case ElementType::kF32:
      return visitor(float{});
    case ElementType::kF64:
      return visitor(double{});
    case ElementType::kI8:
      return visitor(std::int8_t{});
    case ElementType::kI16:
      return visitor(std::int16_t{});
    case ElementType::kI32:
      return visitor(std::int32_t{});
    case ElementType::kI64:
      return visitor(std::int64_t{});
    case ElementType::kU8:
    case ElementType::kBool:
      return visitor(std::uint8_t{});
    case ElementType::kU16:
      return visitor(std::uint16_t{});
    case ElementType::kU32:
      return visitor(std::uint32_t{});
    case ElementType::kU64:
      return visitor(std::uint64_t{});
    default:
      throw usage_error("{} is not a numeric type", name_of(type));
  }
}

// Elements are copied in and out, because tensors mapped from files need not be aligned.
template <typename T>
T load_element(std::span<const std::byte> bytes, std::int64_t index) {
  T value;
  std::memcpy(&value, bytes.data() + (index * sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void store_element(std::span<std::byte> bytes, std::int64_t index, T value) {
  std::memcpy(bytes.data() + (index * sizeof(T)), &value, sizeof(T));
}

}  // namespace nnlap
