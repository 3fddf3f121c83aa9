#include "core/model/decoder_facts.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/model/model.h"

namespace nnlap {

void DecoderFacts::add_weights(const WeightTally& more) {
  auto tally = std::ranges::find(weights, more.type, &WeightTally::type);
  if (tally == weights.end()) tally = weights.insert(tally, {more.type, more.bits});
  tally->tensors += more.tensors;
  tally->parameters += more.parameters;
  tally->bytes += more.bytes;
  std::ranges::stable_sort(weights, std::greater(), &WeightTally::parameters);
}

std::int64_t DecoderFacts::weight_bytes() const {
  std::int64_t bytes = 0;
  for (const WeightTally& tally : weights) bytes += tally.bytes;
  return bytes;
}

DecoderFacts describe_decoder(const Model& model) {
  const FormatTraits& traits = traits_of(model.format);
  if (traits.describe_decoder != nullptr) return traits.describe_decoder(model);
  throw usage_error("this is {}, from which nnlap cannot generate", traits.description)
      .with_hint("give a decoder as .gguf, .onnx or .tflite, or a folder for ONNX Runtime GenAI");
}

}  // namespace nnlap
