#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace nnlap {

enum class ElementType : std::uint8_t {
  kF16,
  kBF16,
  kF32,
  kF64,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kBool,
  kString,
  // The rest can be described, but a Tensor cannot hold them.
  kI4,
  kU4,
  kI2,
  kU2,
  kF8E4M3,  // With or without a negative zero, as is the next.
  kF8E5M2,
  kF8E8M0,
  kF6E2M3,
  kF6E3M2,
  kF4E2M1,
  kOther,  // Complex numbers, resources, maps, or simply not known.
};

enum class ElementKind : std::uint8_t { kFloat, kSigned, kUnsigned, kBool, kString, kOpaque };

std::string_view name_of(ElementType type);
std::optional<ElementType> element_type_named(std::string_view name);
ElementKind kind_of(ElementType type);

// Bytes an element; 0 for strings and for the types that a Tensor cannot hold.
std::size_t size_of(ElementType type);

// Bits an element in a model's file, where narrow ones are packed; 0 for strings and kOther.
std::size_t bits_of(ElementType type);

inline bool is_float(ElementType type) { return kind_of(type) == ElementKind::kFloat; }
inline bool is_integer(ElementType type) {
  return kind_of(type) == ElementKind::kSigned || kind_of(type) == ElementKind::kUnsigned;
}

// The gap between 1 and the next larger value of a floating-point type.
double epsilon_of(ElementType type);

// One row of a table between our types and the numbers that a format or engine gives them.
struct TypeCode {
  ElementType type;
  int code;
};

ElementType type_of_code(std::span<const TypeCode> table, int code);  // kOther if it has none.
std::optional<int> code_of_type(std::span<const TypeCode> table, ElementType type);

}  // namespace nnlap
