#include "core/cutting/dataflow.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/base/text.h"
#include "core/model/behaviour.h"
#include "core/model/sorting.h"

namespace nnlap {
namespace {

constexpr auto kStateful = std::to_array<std::string_view>(
    {"VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", "CALL_ONCE", "HASHTABLE", "HASHTABLE_FIND",
     "HASHTABLE_IMPORT", "HASHTABLE_SIZE"});

constexpr auto kShapeReaders = std::to_array<std::string_view>({"SHAPE", "RANK", "Shape", "Size"});

// Operators whose inputs' contents, from `first` to `last`, decide the shapes of their outputs.
struct ShapingOperands {
  std::size_t first;
  std::size_t last;
  std::string_view types;
};

constexpr std::size_t kRest = std::numeric_limits<std::size_t>::max();

constexpr auto kShaping = std::to_array<ShapingOperands>({
    {0, kRest,
     "WHERE UNIQUE RANGE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 NonZero Unique Range "
     "NonMaxSuppression MatrixNms MulticlassNms NMSRotated ConstantOfShape StringSplit "
     "StringNormalizer"},
    {0, 0, "FILL TRANSPOSE_CONV CONV_3D_TRANSPOSE SPLIT RANDOM_UNIFORM RANDOM_STANDARD_NORMAL"},
    {1, 1, "PAD PADV2 MIRROR_PAD ONE_HOT SEGMENT_SUM SPARSE_TO_DENSE Pad OneHot"},
    {2, 2,
     "SLICE SCATTER_ND UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX "
     "UNSORTED_SEGMENT_MIN MaxUnpool"},
    {1, kRest,
     "RESHAPE STRIDED_SLICE TILE BROADCAST_TO EXPAND_DIMS TRANSPOSE SPLIT_V TOPK_V2 "
     "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR "
     "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY "
     "REDUCE_ALL ARG_MAX ARG_MIN RFFT2D "
     "Reshape Slice Tile Expand Squeeze Unsqueeze Split TopK Resize Upsample Compress "
     "CenterCropPad Col2Im AffineGrid DFT "
     "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceSumSquare"},
});

const ShapingOperands* shaping_operands(std::string_view type) {
  static const auto by_type = [] {
    std::map<std::string_view, const ShapingOperands*> table;
    for (const ShapingOperands& entry : kShaping) {
      for (const std::string_view name : tokens(entry.types)) table.emplace(name, &entry);
    }
    return table;
  }();
  const auto found = by_type.find(type);
  return found == by_type.end() ? nullptr : found->second;
}

bool is_among(std::span<const std::string_view> types, const Operator& op) {
  return std::ranges::count(types, op.known_type()) != 0;
}

void make_unique(std::vector<ValueId>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

}  // namespace

Dataflow::Dataflow(const Model& model, std::size_t graph) : values_(model.values.size()) {
  const Subgraph& subgraph = model.subgraphs[graph];
  const std::vector<Operator>& operators = subgraph.operators;
  for (const ValueId id : subgraph.inputs) {
    values_[id] = {.is_input = true, .data_derived = true};
    values_[id].data_shaped = model.values[id].spec.sequence;  // No cut passes one on.
  }
  for (std::size_t op = 0; op < operators.size(); ++op) {
    for (const ValueId id : operators[op].outputs) {
      if (id != kNoValue) values_[id].producer = op;
    }
  }
  for (const Operator& op : operators) read_operator(model, op, nodes_.emplace_back());
  const std::vector<std::size_t> order = sorted_operators();
  for (const std::size_t op : order) classify(model, operators[op], nodes_[op]);
  find_live(subgraph, order);
}

void Dataflow::read_operator(const Model& model, const Operator& op, Node& node) const {
  const auto look_at = [&](const Operator* user) {
    node.keeps_state |= is_among(kStateful, *user);
    node.draws |= draws_random_numbers(*user);
    for (const ValueId id : user->inputs) {
      if (id == kNoValue) continue;
      node.keeps_state |= model.values[id].variable;
      node.operands.push_back(id);
    }
    for (const std::size_t body : user->bodies)
      std::ranges::copy(model.subgraphs[body].outputs, std::back_inserter(node.operands));
  };
  look_at(&op);
  for (const std::size_t body : op.bodies)
    std::ranges::for_each(model.operators_under(body), look_at);
  std::erase_if(node.operands, [&](ValueId id) {
    return !values_[id].producer && !values_[id].is_input && !model.values[id].constant;
  });
  make_unique(node.operands);
}

// ONNX files need not be sorted.
std::vector<std::size_t> Dataflow::sorted_operators() const {
  std::vector<std::vector<std::size_t>> needs(nodes_.size());
  for (std::size_t op = 0; op < nodes_.size(); ++op) {
    for (const ValueId id : nodes_[op].operands) {
      if (producer(id)) needs[op].push_back(*producer(id));
    }
  }
  return sort_by_needs(needs);
}

void Dataflow::classify(const Model& model, const Operator& op, Node& node) {
  const bool reads_shape = is_among(kShapeReaders, op);
  bool derived = node.draws || node.keeps_state;
  bool shaped = contains(op.known_type(), "Sequence") || contains(op.type, "Optional") ||
                (!op.bodies.empty() && op.type != "STABLEHLO_COMPOSITE");
  for (const ValueId id : node.operands) {
    const ValueFacts& value = values_[id];
    derived |= reads_shape ? value.data_shaped : value.data_derived;
    shaped |= value.data_shaped;
    if (value.producer && is_follower(*value.producer)) {
      std::ranges::copy(sources(*value.producer), std::back_inserter(node.sources));
    } else if (value.producer || value.is_input) {
      node.sources.push_back(id);
    }
  }
  make_unique(node.sources);
  if (const ShapingOperands* const shaping = shaping_operands(op.known_type())) {
    for (std::size_t i = shaping->first; i < op.inputs.size() && i <= shaping->last; ++i)
      shaped |= op.inputs[i] != kNoValue && values_[op.inputs[i]].data_derived;
  }
  // What a custom operator does is not known, so it runs once.
  const bool repeatable = !op.custom && op.bodies.empty();
  node.follower = (repeatable && !derived) || op.type.ends_with("DequantizeLinear");
  for (const ValueId id : op.outputs) {
    if (id == kNoValue) continue;
    values_[id].data_derived = derived || !repeatable;
    const bool declared =
        traits_of(model.format).graph.shapes_are_binding && model.values[id].spec.has_fixed_shape();
    values_[id].data_shaped = shaped && !declared;
  }
}

void Dataflow::find_live(const Subgraph& graph, std::span<const std::size_t> order) {
  std::vector<bool> needed(nodes_.size());
  const auto need = [&](ValueId id) {
    if (producer(id)) needed[*producer(id)] = true;
  };
  std::ranges::for_each(graph.outputs, need);
  for (const std::size_t op : std::views::reverse(order)) {
    if (!needed[op] && !keeps_state(op)) continue;
    live_.push_back(op);
    std::ranges::for_each(operands(op), need);
  }
  std::ranges::reverse(live_);
}

}  // namespace nnlap
