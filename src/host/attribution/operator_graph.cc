#include "host/attribution/operator_graph.h"

#include <algorithm>
#include <numeric>

namespace nnlap {

OperatorGraph::OperatorGraph(const Model& model, const Signature& signature) {
  std::vector<std::size_t> graphs{signature.subgraph};
  for (std::size_t next = 0; next < graphs.size(); ++next) {
    const std::size_t graph = graphs[next];
    if (!first_of_graph_.emplace(graph, nodes_.size()).second) continue;
    const std::vector<Operator>& operators = model.subgraphs[graph].operators;
    for (const Operator& op : operators) {
      if (!op.name.empty()) by_name_.emplace(op.name, nodes_.size());
      nodes_.push_back({&op, graph, static_cast<std::size_t>(&op - operators.data()),
                        WorkKind(op.known_type())});
      graphs.insert(graphs.end(), op.bodies.begin(), op.bodies.end());
    }
  }
  connect(model);
}

void OperatorGraph::connect(const Model& model) {
  std::unordered_map<ValueId, std::size_t> makers;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[i];
    node.folded = node.op->bodies.empty();
    for (const ValueId id : node.op->inputs) {
      if (id == kNoValue || model.values[id].constant) continue;
      const auto maker = makers.find(id);
      if (maker != makers.end() && nodes_[maker->second].folded) continue;
      node.folded = false;
      if (maker == makers.end()) continue;
      node.producers.push_back(maker->second);
      nodes_[maker->second].consumers.push_back(i);
    }
    for (const ValueId id : node.op->outputs) {
      if (id == kNoValue) continue;
      makers.emplace(id, i);
      if (!model.values[id].spec.name.empty()) by_name_.emplace(model.values[id].spec.name, i);
    }
  }
}

std::optional<std::size_t> OperatorGraph::at(std::size_t graph, std::size_t index) const {
  const auto first = first_of_graph_.find(graph);
  if (first == first_of_graph_.end() || index >= nodes_.size() - first->second) return std::nullopt;
  const std::size_t node = first->second + index;
  return nodes_[node].graph == graph ? std::optional(node) : std::nullopt;
}

std::optional<std::size_t> OperatorGraph::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::size_t> OperatorGraph::partition_order(
    const std::vector<bool>& left_behind) const {
  // Partitions alternate between the sides, starting with that of each graph's first operator.
  std::vector<std::size_t> partition(nodes_.size());
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (const std::size_t producer : nodes_[i].producers)
      partition[i] = std::max(partition[i], partition[producer]);
    const bool starting_side = left_behind[i] == left_behind[i - nodes_[i].index];
    if ((partition[i] % 2 == 0) != starting_side) ++partition[i];
  }
  std::vector<std::size_t> order(nodes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return partition[i]; });
  return order;
}

}  // namespace nnlap
