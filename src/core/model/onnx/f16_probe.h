#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/model/model.h"
#include "core/plan/plan.h"

namespace nnlap::onnx {

// Makes the Segment::f16_probe of each of a model's segments, from one reading of the model.
class F16Probes {
 public:
  // The model must outlive this object. One in another format has no probes.
  F16Probes(const Model& model, const Signature& signature);

  // The segment's first matrix operator that takes f16 or, if it has no matrix operator, its first
  // that computes in f16. Empty if there is none.
  std::vector<std::uint8_t> of(const Segment& segment) const;

 private:
  void list_nodes(std::string_view graph);
  std::string_view node_of(const Operator& op) const;

  const Model* model_;
  std::size_t graph_;
  std::vector<TensorSpec> values_;  // Empty if the model has no probes.
  std::string versions_;            // The fields that a probe takes over from the model.
  // Of the graph and the bodies below it, by output. Two bodies may use one name.
  std::unordered_map<std::string_view, std::vector<std::string_view>> nodes_;
};

}  // namespace nnlap::onnx
