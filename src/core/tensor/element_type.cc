#include "core/tensor/element_type.h"

#include <algorithm>
#include <array>

namespace nnlap {
namespace {

struct Traits {
  std::string_view name;
  ElementKind kind;
  std::size_t size;
  double epsilon = 0;
};

// In the order of ElementType.
constexpr auto kTraits = std::to_array<Traits>({
    {"f16", ElementKind::kFloat, 2, 0x1p-10}, {"bf16", ElementKind::kFloat, 2, 0x1p-7},
    {"f32", ElementKind::kFloat, 4, 0x1p-23}, {"f64", ElementKind::kFloat, 8, 0x1p-52},
    {"i8", ElementKind::kSigned, 1},          {"i16", ElementKind::kSigned, 2},
    {"i32", ElementKind::kSigned, 4},         {"i64", ElementKind::kSigned, 8},
    {"u8", ElementKind::kUnsigned, 1},        {"u16", ElementKind::kUnsigned, 2},
    {"u32", ElementKind::kUnsigned, 4},       {"u64", ElementKind::kUnsigned, 8},
    {"bool", ElementKind::kBool, 1},          {"string", ElementKind::kString, 0},
    {"i4", ElementKind::kOpaque, 0},          {"u4", ElementKind::kOpaque, 0},
    {"i2", ElementKind::kOpaque, 0},          {"u2", ElementKind::kOpaque, 0},
    {"f8e4m3", ElementKind::kOpaque, 0},      {"f8e5m2", ElementKind::kOpaque, 0},
    {"f8e8m0", ElementKind::kOpaque, 0},      {"f4e2m1", ElementKind::kOpaque, 0},
    {"other", ElementKind::kOpaque, 0},
});
static_assert(kTraits.size() == static_cast<std::size_t>(ElementType::kOther) + 1);

const Traits& traits_of(ElementType type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::string_view name_of(ElementType type) { return traits_of(type).name; }
ElementKind kind_of(ElementType type) { return traits_of(type).kind; }
std::size_t size_of(ElementType type) { return traits_of(type).size; }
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
