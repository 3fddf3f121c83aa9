#include "core/tensor/element_type.h"

#include <algorithm>
#include <array>
#include <climits>

namespace nnlap {
namespace {

struct Traits {
  std::string_view name;
  ElementKind kind;
  std::size_t bits;
  double epsilon = 0;
};

// In the order of ElementType.
constexpr auto kTraits = std::to_array<Traits>({
    {"f16", ElementKind::kFloat, 16, 0x1p-10}, {"bf16", ElementKind::kFloat, 16, 0x1p-7},
    {"f32", ElementKind::kFloat, 32, 0x1p-23}, {"f64", ElementKind::kFloat, 64, 0x1p-52},
    {"i8", ElementKind::kSigned, 8},           {"i16", ElementKind::kSigned, 16},
    {"i32", ElementKind::kSigned, 32},         {"i64", ElementKind::kSigned, 64},
    {"u8", ElementKind::kUnsigned, 8},         {"u16", ElementKind::kUnsigned, 16},
    {"u32", ElementKind::kUnsigned, 32},       {"u64", ElementKind::kUnsigned, 64},
    {"bool", ElementKind::kBool, 8},           {"string", ElementKind::kString, 0},
    {"i4", ElementKind::kOpaque, 4},           {"u4", ElementKind::kOpaque, 4},
    {"i2", ElementKind::kOpaque, 2},           {"u2", ElementKind::kOpaque, 2},
    {"f8e4m3", ElementKind::kOpaque, 8},       {"f8e5m2", ElementKind::kOpaque, 8},
    {"f8e8m0", ElementKind::kOpaque, 8},       {"f6e2m3", ElementKind::kOpaque, 6},
    {"f6e3m2", ElementKind::kOpaque, 6},       {"f4e2m1", ElementKind::kOpaque, 4},
    {"other", ElementKind::kOpaque, 0},
});
static_assert(kTraits.size() == static_cast<std::size_t>(ElementType::kOther) + 1);

const Traits& traits_of(ElementType type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::string_view name_of(ElementType type) { return traits_of(type).name; }
ElementKind kind_of(ElementType type) { return traits_of(type).kind; }
std::size_t bits_of(ElementType type) { return traits_of(type).bits; }
std::size_t size_of(ElementType type) {
  return kind_of(type) == ElementKind::kOpaque ? 0 : bits_of(type) / CHAR_BIT;
}
double epsilon_of(ElementType type) { return traits_of(type).epsilon; }

std::optional<ElementType> element_type_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTraits, name, &Traits::name);
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<ElementType>(found - kTraits.begin());
}

ElementType type_of_code(std::span<const TypeCode> table, int code) {
  const auto found = std::ranges::find(table, code, &TypeCode::code);
  return found == table.end() ? ElementType::kOther : found->type;
}

std::optional<int> code_of_type(std::span<const TypeCode> table, ElementType type) {
  const auto found = std::ranges::find(table, type, &TypeCode::type);
  if (found == table.end()) return std::nullopt;
  return found->code;
}

}  // namespace nnlap
