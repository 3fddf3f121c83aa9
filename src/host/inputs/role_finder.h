#pragma once

#include <span>
#include <vector>

#include "host/inputs/roles.h"
#include "host/inputs/tracing/estimates.h"
#include "host/inputs/tracing/lineage.h"

namespace nnlap {

struct FoundRoles {
  std::vector<InputRole> roles;  // By input.
  bool follow_shapes = false;    // Those of the generated inputs may differ at other shapes.
  bool idle = false;             // An empty input leaves the model nothing to compute.
};

// Follows the inputs through a workload's graphs to what they control, in time that is linear in
// the graphs however many inputs there are. tracing/outline.h tells how.
class RoleFinder {
 public:
  // Keeps nothing of the models.
  RoleFinder(std::span<const tracing::EntryPoint> parts, const Wiring& wiring,
             std::vector<TensorSpec> inputs);

  FoundRoles find(std::span<const tracing::KnownInput> inputs) const;

  // InputRole::steered for each input, which is the same at any shapes.
  std::span<const std::string> steered() const { return lineage_.steered; }

 private:
  tracing::Outline outline_;
  tracing::Lineage lineage_;
  std::vector<TensorSpec> inputs_;
};

}  // namespace nnlap
