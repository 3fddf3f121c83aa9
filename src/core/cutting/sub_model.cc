#include "core/cutting/sub_model.h"

#include "core/base/bytes.h"
#include "core/cutting/onnx_cut.h"
#include "core/cutting/tflite_cut.h"
#include "core/model/tflite/from_circle.h"

namespace nnlap {

std::string standalone_file(const Model& model, const Segment& segment) {
  if (model.format == ModelFormat::kOnnx) return onnx::write_cut(model, segment, true);
  std::string bytes = tflite::write_cut(model, segment, std::nullopt);
  if (segment.format == name_of(model.format)) return bytes;
  return tflite::from_circle(std::as_bytes(std::span(bytes)));
}

MappedFile tflite_in_place(const Model& model, const Segment& segment) {
  // The prefix says where the model will stand, which depends on the prefix's size.
  std::size_t start = MappedFile::kPrefixAlignment;
  std::string prefix = tflite::write_cut(model, segment, start);
  if (prefix.size() > start) {
    start = round_up(prefix.size(), MappedFile::kPrefixAlignment);
    prefix = tflite::write_cut(model, segment, start);
  }
  return model.file.behind(std::as_bytes(std::span(prefix)));
}

std::string onnx_in_place(const Model& model, const Segment& segment) {
  return onnx::write_cut(model, segment, false);
}

}  // namespace nnlap
