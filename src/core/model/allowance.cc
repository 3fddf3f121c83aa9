#include "core/model/allowance.h"

#include "core/base/limits.h"

namespace nnlap {

void GraphAllowance::count_bytes(std::uint64_t bytes) {
  limits::kGraphBytes.require(bytes_ += bytes);
}

void GraphAllowance::count_tensor() { limits::kTensors.require(++tensors_); }

void GraphAllowance::count_operator(const Operator& op) {
  limits::kOperators.require(++operators_);
  count_bytes(op.type.size() + op.name.size() +
              (sizeof(ValueId) * (op.inputs.size() + op.outputs.size())));
}

void GraphAllowance::count_copy(const TensorSpec& spec) {
  const std::size_t rank = spec.shape ? spec.shape->size() : 0;
  limits::kRank.require(rank);
  count_bytes(sizeof spec + spec.name.size() + (rank * sizeof(std::int64_t)));
  for (const std::string& name : spec.dimension_names)
    count_bytes(sizeof(std::string) + name.size());
}

Signature signature_of(const Model& model, std::size_t subgraph, GraphAllowance& allowance) {
  const auto specs_of = [&](std::span<const ValueId> ids) {
    std::vector<TensorSpec> specs;
    for (const ValueId id : ids) allowance.count_copy(specs.emplace_back(model.values[id].spec));
    return specs;
  };
  const Subgraph& graph = model.subgraphs[subgraph];
  return {"", subgraph, specs_of(graph.inputs), specs_of(graph.outputs),
          specs_of(graph.optional_inputs)};
}

void add_signature_without_graph(Model& model, Signature signature, GraphAllowance& allowance) {
  allowance.count_bytes(sizeof signature + signature.name.size());
  signature.subgraph = model.subgraphs.size();
  Subgraph& subgraph = model.subgraphs.emplace_back();
  const auto add = [&](std::span<const TensorSpec> ports, std::vector<ValueId>& ids) {
    for (const TensorSpec& port : ports) {
      allowance.count_tensor();
      allowance.count_copy(port);
      ids.push_back(model.values.size());
      model.values.push_back({.spec = port});
    }
  };
  add(signature.inputs, subgraph.inputs);
  add(signature.outputs, subgraph.outputs);
  model.signatures.push_back(std::move(signature));
}

}  // namespace nnlap
