#include "core/model/optional_inputs.h"

#include <algorithm>
#include <set>
#include <utility>

namespace nnlap {

void take_optional_inputs(Model& model, Signature& signature, std::span<const std::string> names) {
  const std::set<std::string> wanted(names.begin(), names.end());
  Subgraph& graph = model.subgraphs[signature.subgraph];
  const std::vector<ValueId> ids = std::exchange(graph.optional_inputs, {});
  std::vector<TensorSpec> specs = std::exchange(signature.optional_inputs, {});
  for (std::size_t i = 0; i < specs.size(); ++i) {
    TensorSpec& spec = specs[i];
    if (!wanted.contains(spec.name)) {
      graph.optional_inputs.push_back(ids.at(i));
      signature.optional_inputs.push_back(std::move(spec));
      continue;
    }
    model.values[ids.at(i)] = {.spec = spec};
    graph.inputs.push_back(ids.at(i));
    signature.inputs.push_back(std::move(spec));
  }
}

}  // namespace nnlap
