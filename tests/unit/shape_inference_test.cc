#include <gtest/gtest.h>

#include <filesystem>

#include "core/base/error.h"
#include "core/model/read.h"
#include "host/tensor_files/proto.h"

namespace nnlap {
namespace {

// Inference may leave a shape unknown, but what it tells must be what ONNX's own cases compute.
TEST(ShapeInference, NeverContradictsOnnxsOwnCases) {
  int told = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator("/usr/share/libonnx-testdata/data/node")) {
    Model model = read_model(entry.path() / "model.onnx");
    const Signature& signature = model.signatures.front();
    const auto is_plain = [](const TensorSpec& spec) {
      return kind_of(spec.type) != ElementKind::kOpaque && !spec.sequence;
    };
    if (!signature.optional_inputs.empty() || !std::ranges::all_of(signature.inputs, is_plain) ||
        !std::ranges::all_of(signature.outputs, is_plain))
      continue;

    const std::filesystem::path data = entry.path() / "test_data_set_0";
    std::vector<Shape> shapes;
    for (const NamedTensor& input : read_test_data_set(data, "input"))
      shapes.push_back(input.tensor->shape);
    const std::vector<ValueId>& outputs = model.subgraphs[signature.subgraph].outputs;
    for (const ValueId output : outputs) model.values[output].spec.shape.reset();

    const std::vector<TensorSpec> values = infer_values(model, signature, shapes);
    const TensorList expected = read_test_data_set(data, "output");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!values[outputs[i]].has_fixed_shape()) continue;
      EXPECT_EQ(values[outputs[i]].shape, expected[i].tensor->shape) << entry.path().filename();
      ++told;
    }
  }
  EXPECT_GT(told, 500);
}

}  // namespace
}  // namespace nnlap
