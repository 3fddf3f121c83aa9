#include "device/engine/litert/decoder/bookkeeping.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/model/flat_table.h"
#include "core/model/tflite/schema.h"

namespace nnlap::litert {
namespace {

// XNNPACK has no kernel for these, in any type.
constexpr auto kMovers = std::to_array<std::string_view>(
    {"BROADCAST_TO", "DYNAMIC_UPDATE_SLICE", "EMBEDDING_LOOKUP", "FILL", "GATHER", "GATHER_ND",
     "ONE_HOT", "PACK", "SCATTER_ND", "SELECT", "SELECT_V2", "TILE", "UNPACK"});

// The only call that XNNPACK takes whole.
constexpr std::string_view kAttentionComposite = "odml.scaled_dot_product_attention";
constexpr int kCompositeNameSlot = 0;

bool is_index_or_truth(const nnlap::Model& model, ValueId id) {
  if (id == kNoValue) return false;
  const ElementType type = model.values[id].spec.type;
  return type == ElementType::kI32 || type == ElementType::kI64 || type == ElementType::kBool;
}

bool keeps_books(const nnlap::Model& model, const Operator& op) {
  if (op.custom || op.outputs.empty()) return false;
  if (!op.bodies.empty()) return true;
  return std::ranges::count(kMovers, op.type) != 0 ||
         is_index_or_truth(model, op.outputs.front()) ||
         (op.type == "CAST" && is_index_or_truth(model, op.input(0)));
}

int count_in_graph(const nnlap::Model& model, const Subgraph& graph) {
  int count = 0;
  std::set<ValueId> read;
  for (const Operator& op : graph.operators) {
    if (!keeps_books(model, op)) continue;
    ++count;
    read.insert(op.inputs.begin(), op.inputs.end());
  }
  // XNNPACK also leaves the widening of a table that is looked up.
  for (const Operator& op : graph.operators) {
    const bool widens_table = op.type == "DEQUANTIZE" && op.input(0) != kNoValue &&
                              model.values[op.input(0)].constant && !op.outputs.empty();
    count += widens_table && read.contains(op.outputs.front()) ? 1 : 0;
  }
  return count;
}

int count_attention_calls(const Subgraph& graph, const FlatTable& stored) {
  const std::vector<FlatTable> entries = stored.tables(tflite::SubgraphSlot::kOperators);
  int count = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (graph.operators[i].type != "STABLEHLO_COMPOSITE" || graph.operators[i].custom) continue;
    const auto options = entries[i].table(tflite::OperatorSlot::kMoreOptions);
    count += options && options->string(kCompositeNameSlot) == kAttentionComposite ? 1 : 0;
  }
  return count;
}

}  // namespace

int count_bookkeeping(const nnlap::Model& model) {
  FlatBuffer file(model.file.bytes());
  const std::vector<FlatTable> stored = file.root().tables(tflite::ModelSlot::kSubgraphs);
  int count = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Subgraph& graph = model.subgraphs[i];
    count += count_in_graph(model, graph) - count_attention_calls(graph, stored[i]);
  }
  return count;
}

}  // namespace nnlap::litert
