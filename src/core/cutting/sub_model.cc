#include "core/cutting/sub_model.h"

#include "core/model/onnx/cut.h"
#include "core/model/tflite/cut.h"
#include "core/model/tflite/from_circle.h"

namespace nnlap {

std::string standalone_file(const Model& model, const Segment& segment) {
  if (model.format == ModelFormat::kOnnx) return onnx::write_cut(model, segment);
  std::string bytes = tflite::write_cut(model, segment);
  if (segment.format == name_of(model.format)) return bytes;
  return tflite::from_circle(std::as_bytes(std::span(bytes)));
}

}  // namespace nnlap
