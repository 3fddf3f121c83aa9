#include "core/model/pte/xnnpack_graph.h"

#include <array>

#include "core/base/text.h"

namespace nnlap::pte {
namespace {

struct GraphSlot {
  enum : std::uint8_t { kNodes = 1, kValues, kInputs = 4, kConstants = 8 };
};
struct GraphValueSlot {
  enum : std::uint8_t { kKind, kValue };
  static constexpr std::uint8_t kQuantized = 2;  // A kind, whose first field is the plain value.
};
struct GraphTensorSlot {
  enum : std::uint8_t { kType, kRank, kConstant = 3 };
};
struct ConstantSlot {
  enum : std::uint8_t { kKey = 2 };
};

// An activation that is quantised anew in each run (9 and 11) is a float everywhere else.
constexpr auto kXnnpackTypes = std::to_array<TypeCode>({{ElementType::kF32, 1},
                                                        {ElementType::kF16, 2},
                                                        {ElementType::kI8, 3},
                                                        {ElementType::kU8, 4},
                                                        {ElementType::kI8, 6},
                                                        {ElementType::kI4, 8},
                                                        {ElementType::kF32, 9},
                                                        {ElementType::kI4, 10},
                                                        {ElementType::kF32, 11},
                                                        {ElementType::kBF16, 14}});

// Early exporters wrote no header.
Bytes behind_header(Bytes payload) {
  constexpr std::size_t kMagic = 4;
  constexpr std::size_t kGraphOffset = 10;
  constexpr std::size_t kGraphSize = 14;
  if (as_text(part_of(payload, kMagic, 4)) != "XH00") return payload;
  return part_of(payload, field_at<std::uint32_t>(payload, kGraphOffset),
                 field_at<std::uint32_t>(payload, kGraphSize));
}

// Only quantised tensors and matrices of weights tell of the matrix operators.
std::optional<ElementType> telling_type(const FlatTable& value) {
  const bool quantized =
      value.scalar<std::uint8_t>(GraphValueSlot::kKind) == GraphValueSlot::kQuantized;
  std::optional<FlatTable> tensor = value.table(GraphValueSlot::kValue);
  if (tensor && quantized) tensor = tensor->table(0);
  if (!tensor) return std::nullopt;
  const bool is_matrix = tensor->scalar<std::uint32_t>(GraphTensorSlot::kConstant) != 0 &&
                         tensor->scalar<std::uint32_t>(GraphTensorSlot::kRank) > 1;
  if (!quantized && !is_matrix) return std::nullopt;
  return type_of_code(kXnnpackTypes, tensor->scalar<std::int16_t>(GraphTensorSlot::kType));
}

}  // namespace

XnnpackGraph read_xnnpack_graph(Bytes payload, GraphAllowance& allowance) {
  FlatBuffer buffer(behind_header(payload));
  const FlatTable root = buffer.root();
  XnnpackGraph graph{.inputs = root.vector_bytes<std::uint32_t>(GraphSlot::kInputs).size() /
                               sizeof(std::uint32_t)};
  for (std::size_t left = root.tables(GraphSlot::kNodes).size(); left > 0; --left) {
    allowance.count_operator({});
    ++graph.operators;
  }
  for (const FlatTable& value : root.tables(GraphSlot::kValues)) {
    allowance.count_tensor();
    if (const auto type = telling_type(value)) graph.types.insert(*type);
  }
  for (const FlatTable& constant : root.tables(GraphSlot::kConstants)) {
    const std::string_view key = constant.string(ConstantSlot::kKey);
    allowance.count_bytes(sizeof key + key.size());
    if (!key.empty()) graph.keys.push_back(key);
  }
  return graph;
}

}  // namespace nnlap::pte
