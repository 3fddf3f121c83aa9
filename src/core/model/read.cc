#include "core/model/read.h"

#include "core/base/error.h"

namespace nnlap {

Model read_model(const std::string& path) {
  return in_context(path, [&] {
    const MappedFile file(path);
    return traits_of(identify_format(file.bytes())).read(file);
  });
}

std::vector<TensorSpec> infer_values(const Model& model, const Signature& signature,
                                     std::span<const Shape> input_shapes) {
  std::vector<TensorSpec> specs;
  specs.reserve(model.values.size());
  for (const Value& value : model.values) specs.push_back(value.spec);
  const Subgraph& subgraph = model.subgraphs[signature.subgraph];
  for (std::size_t i = 0; i < input_shapes.size(); ++i) {
    specs[subgraph.inputs[i]].shape = input_shapes[i];
  }
  traits_of(model.format).graph.infer_shapes(model, signature, input_shapes, specs);
  return specs;
}

}  // namespace nnlap
