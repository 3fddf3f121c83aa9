#pragma once

#include "core/model/model.h"

namespace nnlap {

// What the operators of one graph depend on, as far as that bears on cutting it.
class Dataflow {
 public:
  Dataflow(const Model& model, std::size_t graph);

  // In an order in which they can run, without those that neither reach an output nor keep state.
  const std::vector<std::size_t>& live_operators() const { return live_; }

  // The operator's inputs, and the values of this graph that its bodies use.
  const std::vector<ValueId>& operands(std::size_t op) const { return nodes_[op].operands; }

  // A follower is repeated in every segment that uses its result, so that the result never crosses
  // a cut. These follow: whatever is computed from constants and shapes alone, and ONNX's
  // DequantizeLinear, which engines fuse with its user.
  bool is_follower(std::size_t op) const { return nodes_[op].follower; }

  // The values that the operator needs at run time, directly or through followers.
  const std::vector<ValueId>& sources(std::size_t op) const { return nodes_[op].sources; }

  // Whether the operator reads or writes variables or tables, itself or in a body.
  bool keeps_state(std::size_t op) const { return nodes_[op].keeps_state; }

  std::optional<std::size_t> producer(ValueId id) const { return values_[id].producer; }

  // Whether the inputs' contents, and not only their shapes, may decide the value's shape.
  bool is_data_shaped(ValueId id) const { return values_[id].data_shaped; }

 private:
  struct Node {
    std::vector<ValueId> operands;
    std::vector<ValueId> sources;
    bool follower = false;
    bool keeps_state = false;
    bool draws = false;
  };
  struct ValueFacts {
    std::optional<std::size_t> producer;
    bool is_input = false;
    bool data_derived = false;
    bool data_shaped = false;
  };

  void read_operator(const Model& model, const Operator& op, Node& node) const;
  std::vector<std::size_t> sorted_operators() const;
  void classify(const Model& model, const Operator& op, Node& node);
  void find_live(const Subgraph& graph, std::span<const std::size_t> order);

  std::vector<Node> nodes_;
  std::vector<ValueFacts> values_;
  std::vector<std::size_t> live_;
};

}  // namespace nnlap
