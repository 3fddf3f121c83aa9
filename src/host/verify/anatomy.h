#pragma once

#include "core/cutting/dataflow.h"
#include "host/verify/evidence.h"
#include "host/workload/workload.h"

namespace nnlap::verify {

// The real values that a quantised tensor can hold.
struct Grid {
  double step = 1;
  double low = 0;
  double high = 0;
};

// The inner tensors to judge when a tensor hardly moves. That tensor is never its own witness.
struct Witnesses {
  // The results of the last matrix operators before it or, on a path that has none, of the first
  // operator.
  std::vector<ValueId> last;
  std::vector<ValueId> first;  // The results of the operators that take only the model's inputs.
};

// What one entry point's graph tells the check about its tensors.
class Anatomy {
 public:
  // `values` comes from infer_values. The part must have a graph, and outlive this object.
  Anatomy(const Part& part, std::vector<TensorSpec> values);

  const Model& model() const { return part_->model; }
  const Signature& signature() const { return part_->signature; }
  const Subgraph& graph() const { return model().subgraphs[signature().subgraph]; }
  const Dataflow& dataflow() const { return dataflow_; }
  const TensorSpec& spec_of(ValueId id) const { return values_[id]; }
  const Operator* producer_of(ValueId id) const;

  Coding coding_of(ValueId id) const;

  // The grid to which the graph rounds an input before it uses it, if it does.
  std::optional<Grid> grid_of(ValueId input) const;

  // Whether the value follows from constants and shapes alone.
  bool is_fixed(ValueId id) const;

  Witnesses witnesses_of(ValueId id) const;

  // Whether the two graphs have the same operators and scales, whatever the weights.
  bool is_quantized_like(const Anatomy& other) const;

 private:
  std::optional<double> scalar_at(const Operator& op, std::size_t operand) const;
  std::optional<Grid> grid_made_by(const Operator& op) const;
  std::vector<ValueId> walk_back(ValueId id, bool past_matrices) const;
  std::vector<double> scales() const;

  const Part* part_;
  std::vector<TensorSpec> values_;
  Dataflow dataflow_;
};

// The grid of a tensor that is itself quantised.
std::optional<Grid> grid_in(const TensorSpec& spec);

// `types` has spaces between them.
bool is_one_of(const Operator& op, std::string_view types);

}  // namespace nnlap::verify
