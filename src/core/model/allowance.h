#pragma once

#include <cstdint>

#include "core/model/model.h"

namespace nnlap {

// Holds a graph to the limits while it is read. A file's size is no bound, since a FlatBuffer can
// refer to one table many times, and two bytes of ONNX make a node.
class GraphAllowance {
 public:
  void count_bytes(std::uint64_t bytes);
  void count_tensor();
  void count_operator(const Operator& op);  // Without its attributes.
  void count_copy(const TensorSpec& spec);

 private:
  std::uint64_t bytes_ = 0;
  std::uint64_t tensors_ = 0;
  std::uint64_t operators_ = 0;
};

// An entry point without a name, whose ports are those of a subgraph.
Signature signature_of(const Model& model, std::size_t subgraph, GraphAllowance& allowance);

// For a format without a graph: adds the entry point over a new subgraph that has its ports and no
// operators, so that no user of a Model needs a special case.
void add_signature_without_graph(Model& model, Signature signature, GraphAllowance& allowance);

}  // namespace nnlap
