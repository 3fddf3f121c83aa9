#pragma once

#include <unordered_map>

#include "core/model/model.h"
#include "host/attribution/kinship.h"

namespace nnlap {

// The operators under an entry point as one numbered list, with the lookups that mapping needs.
class OperatorGraph {
 public:
  struct Node {
    const Operator* op;
    std::size_t graph;
    std::size_t index;  // Within its graph.
    WorkKind kind;
    bool folded = false;  // It depends on constants alone, so an engine may compute it beforehand.
    std::vector<std::size_t> producers;  // Both leave out folded nodes.
    std::vector<std::size_t> consumers;
  };

  OperatorGraph(const Model& model, const Signature& signature);

  const std::vector<Node>& nodes() const { return nodes_; }

  std::optional<std::size_t> at(std::size_t graph, std::size_t index) const;

  // The node with this name, or else the node whose output has this name.
  std::optional<std::size_t> named(std::string_view name) const;

  // The order in which a delegate runs the nodes, given those that it does not take: it gathers as
  // many of one side as are ready before it turns to the other.
  std::vector<std::size_t> partition_order(const std::vector<bool>& left_behind) const;

 private:
  void connect(const Model& model);

  std::vector<Node> nodes_;
  std::unordered_map<std::size_t, std::size_t> first_of_graph_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace nnlap
