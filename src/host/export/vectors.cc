#include "host/export/vectors.h"

#include <algorithm>

#include "host/tensor_files/npy.h"

namespace nnlap {
namespace {

TestVector vector_of(const TensorView& tensor, std::string_view side, std::size_t index) {
  TestVector vector{.fields = {{"type", name_of(tensor.type)}, {"shape", tensor.shape}}};
  try {
    vector.npy = format_npy(tensor);
  } catch (const Error& error) {
    // A map, or a string that is no text. The segments are of use all the same.
    vector.fields["no_vector"] = error.message();
    return vector;
  }
  vector.file = fmt::format("{}/{}_{}.npy", kVectorFolder, side, index);
  vector.fields["vector"] = vector.file;
  return vector;
}

// Engines leave this operator's results unwritten beyond its count of detections.
void mark_counted_outputs(const Workload& workload, std::vector<TestVector>& outputs) {
  constexpr std::size_t kCountResult = 3;
  if (workload.parts.size() != 1) return;
  const auto& [model, signature] = workload.parts.front();
  if (signature.subgraph >= model.subgraphs.size()) return;
  const Subgraph& graph = model.subgraphs[signature.subgraph];
  const auto position = [&](ValueId id) {
    return static_cast<std::size_t>(std::ranges::find(graph.outputs, id) - graph.outputs.begin());
  };
  const std::size_t absent = std::min(graph.outputs.size(), outputs.size());
  for (const Operator& op : graph.operators) {
    if (op.type != "TFLite_Detection_PostProcess" || op.outputs.size() <= kCountResult) continue;
    const std::size_t counter = position(op.outputs[kCountResult]);
    for (const ValueId id : std::span(op.outputs).first(kCountResult)) {
      if (counter < absent && position(id) < absent)
        outputs[position(id)].fields["counted_by"] = counter;
    }
  }
}

}  // namespace

TestVectors take_vectors(const Setup& setup, const Plan& plan) {
  const Tensors& inputs = setup.inputs.samples.front();
  const Tensors outputs = setup.open(plan, "export").outputs_for(inputs);

  TestVectors vectors;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    vectors.inputs.push_back(vector_of(inputs[i].view(), "input", i));
    vectors.inputs.back().fields["given"] = setup.inputs.is_given(i);
  }
  const std::vector<std::string>& random_sources = setup.behaviour.random_source;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    auto& fields = vectors.outputs.emplace_back(vector_of(outputs[i].view(), "output", i)).fields;
    if (i < random_sources.size() && !random_sources[i].empty()) fields["random"] = true;
    if (const auto& quantization = setup.interface->outputs[i].quantization)
      fields["zero_point"] = quantization->zero_point;
  }
  mark_counted_outputs(*setup.workload, vectors.outputs);
  return vectors;
}

}  // namespace nnlap
