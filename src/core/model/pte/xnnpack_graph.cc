#include "core/model/pte/xnnpack_graph.h"

#include <array>

#include "core/base/text.h"

namespace nnlap::pte {
namespace {

struct GraphSlot {
  enum : std::uint8_t { kNodes = 1, kValues, kInputs = 4, kConstants = 8 };
};
struct UnionSlot {
  enum : std::uint8_t { kKind, kValue };
};
struct QuantizedSlot {
  enum : std::uint8_t { kTensor, kSchemeKind, kScheme };
};
struct SchemeSlot {
  enum : std::uint8_t { kScale, kZeroPoint };
};
struct GraphTensorSlot {
  enum : std::uint8_t { kType, kRank, kConstant = 3, kArgument, kFlags, kId };
};
struct NodeKind {
  enum : std::uint8_t { kTranspose = 5, kConvert = 18, kReshape = 20 };
};
struct ConstantSlot {
  enum : std::uint8_t { kKey = 2 };
};

constexpr std::uint8_t kQuantizedValue = 2;
constexpr std::uint8_t kPerTensorScheme = 2;
constexpr std::uint32_t kInputFlag = 1;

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

class GraphReader {
 public:
  void add_value(const FlatTable& value) {
    const bool quantized = value.scalar<std::uint8_t>(UnionSlot::kKind) == kQuantizedValue;
    const std::optional<FlatTable> outer = value.table(UnionSlot::kValue);
    const auto tensor = outer && quantized ? outer->table(QuantizedSlot::kTensor) : outer;
    if (!tensor) return;
    const auto field = [&](int slot) { return tensor->scalar<std::uint32_t>(slot); };
    const ElementType type =
        type_of_code(kXnnpackTypes, tensor->scalar<std::int16_t>(GraphTensorSlot::kType));
    // Only quantised tensors and matrices of weights tell of the matrix operators.
    if (quantized || (field(GraphTensorSlot::kConstant) != 0 && field(GraphTensorSlot::kRank) > 1))
      graph_.types.insert(type);
    if ((field(GraphTensorSlot::kFlags) & kInputFlag) != 0)
      arguments_[field(GraphTensorSlot::kId)] = field(GraphTensorSlot::kArgument);
    if (!quantized || outer->scalar<std::uint8_t>(QuantizedSlot::kSchemeKind) != kPerTensorScheme)
      return;
    if (const auto scheme = outer->table(QuantizedSlot::kScheme)) {
      schemes_[field(GraphTensorSlot::kId)] = {
          type,
          {scheme->scalar<float>(SchemeSlot::kScale),
           scheme->scalar<std::int32_t>(SchemeSlot::kZeroPoint)}};
    }
  }

  // Follows each argument through changes of layout, up to a conversion.
  void add_node(const FlatTable& node) {
    ++graph_.operators;
    const auto kind = node.scalar<std::uint8_t>(UnionSlot::kKind);
    const bool moves = kind == NodeKind::kTranspose || kind == NodeKind::kReshape;
    const std::optional<FlatTable> fields = node.table(UnionSlot::kValue);
    if (!fields || (!moves && kind != NodeKind::kConvert)) return;
    const int input_slot = moves ? 2 : 0;
    const auto argument = arguments_.find(fields->scalar<std::uint32_t>(input_slot));
    if (argument == arguments_.end()) return;
    const auto output = fields->scalar<std::uint32_t>(input_slot + 1);
    if (moves) {
      arguments_[output] = argument->second;
    } else if (const auto scheme = schemes_.find(output); scheme != schemes_.end()) {
      const auto& [type, quantization] = scheme->second;
      graph_.quantized_inputs[argument->second] = {.type = type, .quantization = quantization};
    }
  }

  XnnpackGraph take() && { return std::move(graph_); }

 private:
  XnnpackGraph graph_;
  // Both are by a value's id.
  std::map<std::uint32_t, std::size_t> arguments_;
  std::map<std::uint32_t, std::pair<ElementType, Quantization>> schemes_;
};

}  // namespace

XnnpackGraph read_xnnpack_graph(Bytes payload, GraphAllowance& allowance) {
  FlatBuffer buffer(behind_header(payload));
  const FlatTable root = buffer.root();
  GraphReader reader;
  for (const FlatTable& value : root.tables(GraphSlot::kValues)) {
    allowance.count_tensor();
    reader.add_value(value);
  }
  for (const FlatTable& node : root.tables(GraphSlot::kNodes)) {
    allowance.count_operator({});
    reader.add_node(node);
  }
  XnnpackGraph graph = std::move(reader).take();
  graph.inputs =
      root.vector_bytes<std::uint32_t>(GraphSlot::kInputs).size() / sizeof(std::uint32_t);
  for (const FlatTable& constant : root.tables(GraphSlot::kConstants)) {
    const std::string_view key = constant.string(ConstantSlot::kKey);
    allowance.count_bytes(sizeof(std::string_view) + key.size());
    if (!key.empty()) graph.keys.push_back(key);
  }
  return graph;
}

}  // namespace nnlap::pte
