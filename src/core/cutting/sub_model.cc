#include "core/cutting/sub_model.h"

namespace nnlap {

std::string standalone_file(const Model& model, const Segment& segment) {
  const FormatTraits& traits = traits_of(model.format);
  std::string bytes = traits.graph.write_cut(model, segment);
  if (traits.rewrite == nullptr || segment.format == traits.name) return bytes;
  return traits.rewrite->convert(std::as_bytes(std::span(bytes)));
}

}  // namespace nnlap
