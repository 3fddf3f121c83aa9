#pragma once

#include "core/cutting/dataflow.h"
#include "core/plan/placement.h"

namespace nnlap {

// An entry point at fixed input shapes, as the units between which it can be cut.
//
// A tensor can cross a cut if it is numeric and its shape is the same in every run. Operators
// joined by a tensor that cannot cross form one unit. So do all operators that keep state, and a
// unit takes in every operator that lies between two of its own.
class CutGraph {
 public:
  struct Unit {
    std::vector<std::size_t> operators;  // Ascending, without followers.
    std::vector<ValueId> inputs;         // From the model's inputs and from other units.
    double multiply_accumulates = 0;
    double work = 0;  // A rough stand-in for its time.
  };

  // The model must outlive this object.
  CutGraph(const Model& model, const Signature& signature, std::span<const Shape> input_shapes,
           std::span<const LearnedTensor> learned = {});

  const Model& model() const { return *model_; }
  const Signature& signature() const { return signature_; }
  const Subgraph& graph() const { return model_->subgraphs[signature_.subgraph]; }
  const Dataflow& dataflow() const { return dataflow_; }

  // In an order in which they can run, with each branch in one piece.
  const std::vector<Unit>& units() const { return units_; }

  // Nothing for a follower, nor for an operator whose result is not used.
  std::optional<std::size_t> unit_of(std::size_t op) const { return unit_of_[op]; }
  std::optional<std::size_t> maker_of(ValueId id) const;

  const std::vector<TensorSpec>& values() const { return values_; }
  bool can_cross(ValueId id) const;

  // The values that could cross a cut if a run told their types and shapes.
  std::vector<ValueId> unknown_values() const;

  // The plan file's form of a type and shape that a run showed. `id` must be an operator's output.
  LearnedTensor as_learned(ValueId id, ElementType type, Shape shape) const;

  // The units' operators and the followers that they need, ascending.
  std::vector<std::size_t> operators_of(std::span<const std::size_t> units) const;

  // As a plan file has them: a range also spans any operators that are in no unit.
  std::vector<IndexRange> ranges_of(std::span<const std::size_t> units) const;

  // "operator 12 (CONV_2D 'conv3')".
  std::string describe(std::size_t op) const;

 private:
  void learn(std::span<const LearnedTensor> learned);
  std::vector<bool> find_placed() const;
  std::vector<std::vector<std::size_t>> find_needs(const std::vector<bool>& placed) const;
  void add_unit(std::vector<std::size_t> operators);

  const Model* model_;
  Signature signature_;
  Dataflow dataflow_;
  std::vector<TensorSpec> values_;
  std::vector<Unit> units_;
  std::vector<std::optional<std::size_t>> unit_of_;
};

}  // namespace nnlap
