#include "core/model/onnx/decoder_weights.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/model/onnx/decoder_graph.h"
#include "core/model/weights.h"

namespace nnlap::onnx {
namespace {

// An operand that an operator takes quantised, or reads only a row of.
struct SpecialOperand {
  std::string_view type;
  std::size_t operand;
  std::string_view scales;         // A digit for each operand that says how to dequantise it.
  std::string_view bits;           // The attribute for the size of the weights packed into bytes.
  std::optional<std::size_t> row;  // The operand that chooses the rows to read.
};

constexpr auto kSpecialOperands = std::to_array<SpecialOperand>({
    {"Gather", 0, "", "", 1},
    {"MatMulInteger", 1, "3"},
    {"QLinearMatMul", 3, "45"},
    {"com.microsoft:DynamicQuantizeMatMul", 1, "23"},
    {"com.microsoft:EmbedLayerNormalization", 2, "", "", 0},
    {"com.microsoft:EmbedLayerNormalization", 3, "", "", 8},
    {"com.microsoft:EmbedLayerNormalization", 4, "", "", 1},
    {"com.microsoft:GatherBlockQuantized", 0, "23", "bits", 1},
    {"com.microsoft:MatMulBnb4", 1, "2", "bits"},
    {"com.microsoft:MatMulIntegerToFloat", 1, "35"},
    {"com.microsoft:MatMulNBits", 1, "234", "bits"},
    {"com.microsoft:QAttention", 1, "47"},
    {"com.microsoft:QMoE", 2, "3", "expert_weight_bits"},
    {"com.microsoft:QMoE", 5, "6", "expert_weight_bits"},
    {"com.microsoft:QMoE", 8, "9", "expert_weight_bits"},
});

// The operand that has the cosines, a row for each position. The next has the sines.
constexpr auto kRotaryOperands = std::to_array<std::pair<std::string_view, std::size_t>>({
    {"RotaryEmbedding", 1},
    {"com.microsoft:GroupQueryAttention", 7},
    {"com.microsoft:RotaryEmbedding", 2},
});

// A constant, on its way to the operator that computes with it.
struct StoredWeight {
  ValueId id = kNoValue;
  std::vector<ValueId> scales;  // With the zero points.
  bool is_transposed = false;
};

class WeightCounter {
 public:
  WeightCounter(const Model& model, const DecoderPorts& ports, const PositionTables& positions)
      : model_(&model), positions_(&positions), producers_(find_producers(model)) {
    const Subgraph& graph = model.subgraphs[model.signatures.front().subgraph];
    tokens_ = graph.inputs[ports.find(StepPort::Role::kTokens)->input];
    const std::vector<const Operator*> operators = decoding_operators(graph, ports);
    for (const Operator* const op : operators) {
      if (op->known_type() != "Add") continue;
      for (const ValueId input : op->inputs) summands_.insert(source_of(producers_, input));
    }
    for (const Operator* const op : operators) count_operands(*op);
  }

  std::optional<std::int64_t> add_to(DecoderFacts& facts) const {
    double read = 0;
    for (const auto& [id, use] : uses_) {
      if (!model_->values[id].shares_bytes) facts.add_weights(use.tally);
      read += use.share * static_cast<double>(use.tally.bytes);
    }
    facts.weight_bytes_per_token = std::llround(read);
    return token_rows_;
  }

 private:
  struct Use {
    WeightTally tally;
    double share = 0;  // That a token reads.
  };

  // Exporters put a few operators at most between a constant and its use.
  static constexpr int kMostSteps = 8;

  // A merged decoder has the whole model twice, and decodes in its `then` branch.
  std::vector<const Operator*> decoding_operators(const Subgraph& graph,
                                                  const DecoderPorts& ports) const {
    std::vector<const Operator*> operators;
    for (const Operator& op : graph.operators) {
      operators.push_back(&op);
      const auto branch = decoding_branch(*model_, ports, producers_, op);
      for (const std::size_t body : branch ? std::vector{*branch} : op.bodies)
        std::ranges::copy(model_->operators_under(body), std::back_inserter(operators));
    }
    return operators;
  }

  // Nothing for a value that depends on the model's inputs.
  std::optional<StoredWeight> trace(ValueId id, int steps = kMostSteps) const {
    if (id == kNoValue || steps == 0) return std::nullopt;
    const Value& value = model_->values[id];
    if (value.constant) return value.spec.shape ? std::optional(StoredWeight{id}) : std::nullopt;
    const Operator* const op = producers_[id];
    if (op == nullptr) return std::nullopt;
    const bool dequantizes =
        is_any_of(*op, {"DequantizeLinear", "com.microsoft:DequantizeLinear", "Mul", "Sub"});
    if (!dequantizes && !only_rearranges(*op)) return std::nullopt;
    std::optional<StoredWeight> weight = trace(op->input(0), steps - 1);
    if (!weight) return std::nullopt;
    if (op->known_type() == "Transpose") weight->is_transposed = !weight->is_transposed;
    for (std::size_t i = 1; dequantizes && i < 3; ++i) {
      if (op->input(i) == kNoValue) continue;
      const auto scale = trace(op->input(i), steps - 1);
      if (!scale) return std::nullopt;
      weight->scales.push_back(scale->id);
    }
    return weight;
  }

  const Shape& shape_of(ValueId constant) const {
    return *model_->values[constant].spec.shape;  // NOLINT(bugprone-unchecked-optional-access)
  }

  void count_operands(const Operator& op) {
    // What these take of a constant is a shape or a mask.
    if (is_any_of(op, {"Expand", "Shape", "Size", "Slice", "Where"})) return;
    if (!op.outputs.empty() && trace(op.outputs.front())) return;  // It counts where it is used.

    std::set<std::size_t> taken;
    for (const auto& [type, cosines] : kRotaryOperands) {
      if (type == op.known_type()) taken = {cosines, cosines + 1};
    }
    for (const SpecialOperand& special : kSpecialOperands) {
      if (special.type != op.known_type()) continue;
      taken.insert(special.operand);
      for (const char scale : special.scales) taken.insert(scale - '0');
      count_special(op, special);
    }
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      if (taken.contains(i)) continue;
      if (const auto weight = trace(op.inputs[i])) count(*weight, share_read(op, *weight));
    }
  }

  void count_special(const Operator& op, const SpecialOperand& special) {
    std::optional<StoredWeight> weight = trace(op.input(special.operand));
    if (!weight) return;
    for (const char digit : special.scales) {
      if (const auto scale = trace(op.input(digit - '0'))) weight->scales.push_back(scale->id);
    }
    if (special.row && source_of(producers_, op.input(*special.row)) == tokens_)
      note_token_rows(op, *weight);
    // Learned positions are added to the tokens. Any other such table rotates, and is no weight.
    if (op.type == "Gather" && positions_->lookups.contains(&op) && !op.outputs.empty() &&
        !summands_.contains(op.outputs.front()))
      return;
    constexpr std::int64_t kUsualBits = 4;
    const bool is_packed =
        !special.bits.empty() && model_->values[weight->id].spec.type == ElementType::kU8;
    count(*weight, special.row ? 0 : share_read(op, *weight),
          is_packed ? std::clamp<std::int64_t>(op.integer(special.bits, kUsualBits), 1, CHAR_BIT)
                    : 0);
  }

  void note_token_rows(const Operator& lookup, const StoredWeight& table) {
    const Shape& shape = shape_of(table.id);
    if (shape.size() != 2) return;
    const bool by_column = (lookup_axis(lookup) % 2 != 0) != table.is_transposed;
    const std::int64_t rows = by_column ? shape.back() : shape.front();
    token_rows_ = std::min(token_rows_.value_or(rows), rows);
  }

  // A mixture of experts stacks them along the first axis, and gives a token to `k` of them.
  double share_read(const Operator& op, const StoredWeight& weight) const {
    const Shape& shape = shape_of(weight.id);
    if (!is_any_of(op, {"com.microsoft:MoE", "com.microsoft:QMoE"}) || shape.empty()) return 1;
    const std::int64_t experts = std::max<std::int64_t>(shape.front(), 1);
    return static_cast<double>(std::clamp<std::int64_t>(op.integer("k", 1), 1, experts)) /
           static_cast<double>(experts);
  }

  // `packed_bits` is 0 unless the weights are packed into bytes.
  void count(const StoredWeight& weight, double share, std::int64_t packed_bits = 0) {
    constexpr std::int64_t kWidestQuantized = 16;
    const ElementType type = model_->values[weight.id].spec.type;
    const std::int64_t elements = element_count(shape_of(weight.id));
    const auto bits = packed_bits != 0 ? packed_bits : static_cast<std::int64_t>(bits_of(type));
    const bool is_index = is_integer(type) && bits > kWidestQuantized;
    if (elements <= kMostKeptElements || bits == 0 || is_index || type == ElementType::kBool)
      return;

    const auto [entry, is_new] = uses_.try_emplace(weight.id);
    Use& use = entry->second;
    use.share = std::max(use.share, share);
    if (is_new) {
      use.tally = {
          .type = is_integer(type) ? fmt::format("int{}", bits) : std::string(name_of(type)),
          .bits = static_cast<double>(bits),
          .tensors = 1,
          .parameters = packed_bits != 0 ? elements * CHAR_BIT / bits : elements,
          .bytes = bytes_of(weight.id)};
    }
    for (const ValueId scale : weight.scales) {
      if (counted_scales_.insert(scale).second) use.tally.bytes += bytes_of(scale);
    }
  }

  std::int64_t bytes_of(ValueId constant) const {
    return static_cast<std::int64_t>(
        stored_size(model_->values[constant].spec.type, shape_of(constant)));
  }

  const Model* model_;
  const PositionTables* positions_;
  std::vector<const Operator*> producers_;
  ValueId tokens_ = kNoValue;
  std::set<ValueId> summands_;
  std::set<ValueId> counted_scales_;
  std::map<ValueId, Use> uses_;
  std::optional<std::int64_t> token_rows_;
};

}  // namespace

std::optional<std::int64_t> tally_weights(const Model& model, const DecoderPorts& ports,
                                          const PositionTables& positions, DecoderFacts& facts) {
  return WeightCounter(model, ports, positions).add_to(facts);
}

}  // namespace nnlap::onnx
