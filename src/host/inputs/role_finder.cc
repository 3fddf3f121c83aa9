#include "host/inputs/role_finder.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "core/base/text.h"

namespace nnlap {
namespace {

using Kind = InputRole::Kind;

// Operand `operand` of any of these operators.
struct Use {
  std::string_view types;  // With spaces between.
  std::size_t operand;
};

struct Lookup {
  Use indices;
  std::size_t table;
};

constexpr std::size_t kAnyOperand = static_cast<std::size_t>(-1);

// The operand's values reach the output unchanged, or no larger.
constexpr auto kCarriers = std::to_array<Use>({
    {"Cast Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Expand Tile Pad Gather "
     "Abs Clip Floor Mod ReduceMax ReduceMin CAST RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE "
     "STRIDED_SLICE SPLIT_V UNPACK TILE PAD BROADCAST_TO GATHER ABS FLOOR FLOOR_MOD",
     0},
    {"SPLIT", 1},
    {"Concat Where Min Max CONCATENATION PACK SELECT SELECT_V2 MINIMUM MAXIMUM", kAnyOperand},
});

constexpr auto kLookups = std::to_array<Lookup>({
    {{"Gather GatherElements GatherND com.microsoft:GatherBlockQuantized GATHER GATHER_ND", 1}, 0},
    {{"EMBEDDING_LOOKUP", 0}, 1},
    {{"com.microsoft:EmbedLayerNormalization", 0}, 2},
    {{"com.microsoft:EmbedLayerNormalization", 1}, 4},
    {{"com.microsoft:EmbedLayerNormalization", 8}, 3},
});

constexpr auto kSizes = std::to_array<Use>({
    {"Loop ConstantOfShape FILL RANDOM_UNIFORM RANDOM_STANDARD_NORMAL", 0},
    {"Reshape Expand Tile TopK RESHAPE BROADCAST_TO TILE TOPK_V2 RESIZE_BILINEAR "
     "RESIZE_NEAREST_NEIGHBOR",
     1},
    {"Slice SLICE STRIDED_SLICE", 2},
    {"Range RANGE", kAnyOperand},
});

bool matches(const Use& use, const Operator& op, std::size_t operand) {
  return (use.operand == operand || use.operand == kAnyOperand) &&
         std::ranges::count(tokens(use.types), op.type) != 0;
}

class Tracer {
 public:
  Tracer(const Model& model, std::size_t subgraph)
      : model_(&model), producers_(find_producers(model)) {
    for (const Operator* op : model.operators_under(subgraph)) {
      for (std::size_t i = 0; i < op->inputs.size(); ++i)
        users_.emplace(op->inputs[i], std::pair(op, i));
    }
  }

  InputRole trace(ValueId input) {
    reach(input);
    while (!waiting_.empty()) {
      const auto [first, last] = users_.equal_range(waiting_.back());
      waiting_.pop_back();
      for (auto user = first; user != last; ++user) visit(*user->second.first, user->second.second);
    }
    return role_;
  }

 private:
  void reach(ValueId value) {
    if (value != kNoValue && seen_.insert(value).second) waiting_.push_back(value);
  }

  void visit(const Operator& op, std::size_t operand) {
    const auto used_as = [&](const Use& use) { return matches(use, op, operand); };
    if (std::ranges::any_of(kCarriers, used_as)) {
      for (const ValueId output : op.outputs) reach(output);
    }
    if (std::ranges::any_of(kSizes, used_as)) role_.kind = Kind::kSize;
    for (const Lookup& lookup : kLookups) {
      if (!used_as(lookup.indices) || op.input(lookup.table) == kNoValue) continue;
      const std::int64_t size = table_size(op, op.input(lookup.table));
      role_.table_sizes = {role_.table_sizes.empty() ? size : std::min(size, role_.table_sizes[0])};
      if (role_.kind == Kind::kData) role_.kind = Kind::kIndex;
    }
    // A body takes its caller's last operands. ONNX's branches take none, but see the outer values.
    for (const std::size_t body : op.bodies) {
      const auto& parameters = model_->subgraphs[body].inputs;
      const std::size_t from_end = op.inputs.size() - operand;
      if (from_end <= parameters.size()) reach(parameters[parameters.size() - from_end]);
    }
  }

  // Only index 0 is safe in a table of unknown size.
  std::int64_t table_size(const Operator& op, ValueId table) const {
    const Operator* const producer = producers_[table];
    if (producer != nullptr && producer->input(0) != kNoValue &&
        matches({"Cast Identity DequantizeLinear", 0}, *producer, 0)) {
      table = producer->input(0);
    }
    const Shape shape = model_->values[table].spec.shape.value_or(Shape());
    const auto rank = std::ssize(shape);
    std::int64_t first = op.integer("axis", op.integer("gather_axis", op.integer("batch_dims", 0)));
    if (first < 0) first += rank;
    // The last dimension of GatherND's indices says how many of the table's they address.
    std::int64_t depth = 1;
    if (op.type.ends_with("ND")) {
      const Shape indices = model_->values[op.input(1)].spec.shape.value_or(Shape());
      depth = indices.empty() || indices.back() < 1 ? rank - first : indices.back();
    }
    if (first < 0 || depth < 1 || depth > rank - first) return 1;
    return std::max<std::int64_t>(1, std::ranges::min(std::span(shape).subspan(first, depth)));
  }

  const Model* model_;
  std::vector<const Operator*> producers_;
  std::unordered_multimap<ValueId, std::pair<const Operator*, std::size_t>> users_;
  std::unordered_set<ValueId> seen_;
  std::vector<ValueId> waiting_;
  InputRole role_;
};

std::optional<Kind> kind_by_name(const TensorSpec& spec) {
  const std::string name = lowercase(spec.name);
  const auto words = tokens(name, "_-:./ 0123456789");
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  // A float mask may be added to the scores instead, where 1 is as harmless as 0.
  if (has("mask") && (is_integer(spec.type) || has("attention"))) return Kind::kMask;
  if (!is_integer(spec.type)) return std::nullopt;
  if (has("segment") || has("type")) return Kind::kTokenType;
  if (has("position") || has("positions") || has("pos")) return Kind::kPosition;
  if (has("sr") || has("rate")) return Kind::kSampleRate;
  return std::nullopt;
}

}  // namespace

InputRole find_role(const Model& model, const Signature& signature, std::size_t input) {
  const TensorSpec& spec = signature.inputs[input];
  if (spec.quantization) return {};
  const ValueId value = model.subgraphs[signature.subgraph].inputs[input];
  InputRole role = Tracer(model, signature.subgraph).trace(value);
  // Narrow integers are pixels or sound.
  const bool wide_integer = is_integer(spec.type) && size_of(spec.type) >= sizeof(std::int32_t);
  if (role.kind == Kind::kData && wide_integer) role.kind = Kind::kUnknownInteger;
  if (role.kind != Kind::kData || is_float(spec.type))
    role.kind = kind_by_name(spec).value_or(role.kind);
  return role;
}

}  // namespace nnlap
