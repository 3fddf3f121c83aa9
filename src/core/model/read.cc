#include "core/model/read.h"

#include "core/base/error.h"
#include "core/model/onnx/reader.h"
#include "core/model/onnx/shape_inference.h"
#include "core/model/tflite/reader.h"
#include "core/model/vmfb/reader.h"

namespace nnlap {

Model read_model(const std::string& path) {
  return in_context(path, [&] {
    const MappedFile file(path);
    const ModelFormat format = identify_format(file.bytes());
    if (format == ModelFormat::kOnnx) return onnx::read(file);
    if (format == ModelFormat::kVmfb) return vmfb::read(file);
    return tflite::read(file, format);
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
  if (model.format == ModelFormat::kOnnx) {
    onnx::infer_shapes(model, subgraph, specs);
  } else {
    tflite::settle_batch(signature, input_shapes, specs);
  }
  return specs;
}

}  // namespace nnlap
