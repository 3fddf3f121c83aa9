#include "core/model/pte/values.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/limits.h"

namespace nnlap::pte {
namespace {

struct ValueSlot {
  enum : std::uint8_t { kKind, kValue };
};
struct ValueKind {
  enum : std::uint8_t { kInt = 2, kBool, kDouble, kTensor, kTensorList = 10, kOptionalTensorList };
};
struct TensorSlot {
  enum : std::uint8_t { kType, kSizes = 2, kOrder, kData = 5, kPlace, kIsDynamic = 8, kExtra };
};
struct ExtraSlot {
  enum : std::uint8_t { kName = 1, kIsExternal };
};

constexpr auto kScalarTypes = std::to_array<TypeCode>(
    {{ElementType::kU8, 0},      {ElementType::kI8, 1},      {ElementType::kI16, 2},
     {ElementType::kI32, 3},     {ElementType::kI64, 4},     {ElementType::kF16, 5},
     {ElementType::kF32, 6},     {ElementType::kF64, 7},     {ElementType::kBool, 11},
     {ElementType::kI8, 12},     {ElementType::kU8, 13},     {ElementType::kI32, 14},
     {ElementType::kBF16, 15},   {ElementType::kU16, 22},    {ElementType::kF8E5M2, 23},
     {ElementType::kF8E4M3, 24}, {ElementType::kF8E5M2, 25}, {ElementType::kF8E4M3, 26},
     {ElementType::kU16, 27},    {ElementType::kU32, 28},    {ElementType::kU64, 29}});

ElementType type_of(const FlatTable& tensor) {
  return scalar_type(tensor.scalar<std::uint8_t>(TensorSlot::kType));
}

std::size_t rank_of(const FlatTable& tensor) {
  return tensor.vector_bytes<std::int32_t>(TensorSlot::kSizes).size() / sizeof(std::int32_t);
}

// A dynamic tensor's sizes are its bounds, and the file does not say which of them are free.
TensorSpec spec_of(const FlatTable& tensor) {
  limits::kRank.require(rank_of(tensor));
  Shape shape = tensor.integers(TensorSlot::kSizes);
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
    throw usage_error("the program is damaged: a tensor has a negative size");
  TensorSpec spec{.type = type_of(tensor)};
  if (tensor.scalar<std::uint8_t>(TensorSlot::kIsDynamic) != 0) {
    spec.bound = shape;
    std::ranges::replace_if(shape, [](std::int64_t size) { return size > 1; }, kFreeDimension);
  }
  spec.shape = std::move(shape);
  return spec;
}

std::vector<std::uint8_t> memory_order_of(const FlatTable& tensor) {
  std::vector<std::uint8_t> row_major(rank_of(tensor));
  std::iota(row_major.begin(), row_major.end(), 0);
  const Bytes stored = tensor.vector_bytes<std::uint8_t>(TensorSlot::kOrder);
  if (stored.size() != row_major.size())
    throw usage_error("the program is damaged: a tensor's dim order is not of its rank");
  std::vector<std::uint8_t> order(stored.size());
  std::ranges::transform(stored, order.begin(), std::to_integer<std::uint8_t>);
  if (!std::ranges::is_permutation(order, row_major))
    throw usage_error("the program is damaged: a tensor's dim order is no order of its axes");
  if (order == row_major) order.clear();
  return order;
}

}  // namespace

ElementType scalar_type(int code) { return type_of_code(kScalarTypes, code); }

Values::Values(std::span<const FlatTable> tables, GraphAllowance& allowance)
    : allowance_(&allowance) {
  for (const FlatTable& value : tables) {
    allowance.count_bytes(sizeof(Entry));
    Entry& entry = entries_.emplace_back(Entry{.table = value.table(ValueSlot::kValue)});
    if (entry.table) entry.kind = value.scalar<std::uint8_t>(ValueSlot::kKind);
    if (entry.kind != ValueKind::kTensor) continue;
    allowance.count_tensor();
    const auto extra = entry.table->table(TensorSlot::kExtra);
    if (extra && extra->scalar<std::uint8_t>(ExtraSlot::kIsExternal) != 0)
      allowance.count_bytes(entry.external_key.emplace(extra->string(ExtraSlot::kName)).size());
    entry.is_planned = entry.table->table(TensorSlot::kPlace).has_value();
    entry.is_constant =
        !entry.is_planned &&
        (entry.external_key || entry.table->scalar<std::uint32_t>(TensorSlot::kData) != 0);
  }
}

std::vector<std::int64_t> Values::tensors_in(std::int64_t index) const {
  const Entry& entry = entry_of(entries_, index);
  if (entry.kind == ValueKind::kTensor) return {index};
  if (entry.kind != ValueKind::kTensorList && entry.kind != ValueKind::kOptionalTensorList)
    return {};
  allowance_->count_bytes(2 * entry.table->vector_bytes<std::int32_t>(0).size());
  std::vector<std::int64_t> items = entry.table->integers(0);
  std::erase(items, -1);  // An absent optional.
  return items;
}

void Values::note_input(std::int64_t index) { entry_of(entries_, index).is_filled = true; }

void Values::note_read(std::int64_t index) {
  for (const std::int64_t tensor : tensors_in(index)) {
    const Entry& entry = entry_of(entries_, tensor);
    has_state_ |= entry.is_planned && !entry.is_filled;
  }
}

void Values::note_write(std::int64_t index) {
  for (const std::int64_t tensor : tensors_in(index)) {
    Entry& entry = entry_of(entries_, tensor);
    entry.is_filled = entry.is_written = true;
  }
}

std::optional<MethodPort> Values::as_tensor(std::int64_t index) const {
  const Entry& entry = entry_of(entries_, index);
  if (entry.kind != ValueKind::kTensor) return std::nullopt;
  return MethodPort{.spec = spec_of(*entry.table),
                    .memory_order = memory_order_of(*entry.table),
                    .is_callers = !entry.is_planned && !entry.is_constant,
                    .is_written = entry.is_written};
}

std::optional<MethodPort> Values::as_number(std::int64_t index) const {
  constexpr auto kNumbers = std::to_array<TypeCode>({{ElementType::kI64, ValueKind::kInt},
                                                     {ElementType::kBool, ValueKind::kBool},
                                                     {ElementType::kF64, ValueKind::kDouble}});
  const ElementType type = type_of_code(kNumbers, entry_of(entries_, index).kind);
  if (type == ElementType::kOther) return std::nullopt;
  return MethodPort{.spec = {.type = type, .shape = Shape()}};
}

std::optional<double> Values::real_at(std::int64_t index) const {
  const Entry& entry = entry_of(entries_, index);
  if (entry.kind != ValueKind::kDouble) return std::nullopt;
  return entry.table->scalar<double>(0);
}

std::optional<std::int64_t> Values::integer_at(std::int64_t index) const {
  const Entry& entry = entry_of(entries_, index);
  if (entry.kind != ValueKind::kInt) return std::nullopt;
  return entry.table->scalar<std::int64_t>(0);
}

std::set<ElementType> Values::weight_types() const {
  std::set<ElementType> types;
  for (const Entry& entry : entries_) {
    if (entry.is_constant && rank_of(*entry.table) > 1) types.insert(type_of(*entry.table));
  }
  return types;
}

std::set<std::string_view> Values::external_keys() const {
  std::set<std::string_view> keys;
  for (const Entry& entry : entries_) {
    if (entry.external_key) keys.insert(*entry.external_key);
  }
  return keys;
}

}  // namespace nnlap::pte
