#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/tflite/decoder_layout.h"
#include "core/plan/generation.h"
#include "core/tensor/widener.h"
#include "device/engine/litert/buffer.h"
#include "device/engine/litert/decoder/causal_mask.h"
#include "device/engine/litert/loaded_model.h"

namespace nnlap::litert {

// One tensor of the cache. A signature that cannot update it in place writes to the spare, and the
// two then change places.
struct CacheTensor {
  Buffer current;
  Buffer spare;  // Empty if no signature needs it.
};

// For a port of fixed shape.
Buffer unwritten_buffer(const Api& api, const TensorSpec& spec);

// One signature of a decoder, with buffers for all its ports but the cache's.
class SignatureCall {
 public:
  // All that it is given must outlive it.
  SignatureCall(const Api& api, Model* model, CompiledModel* compiled,
                const tflite::DecoderSignature& layout, bool in_half);

  std::int64_t length() const { return layout_->length; }

  // Reads `tokens`, the first of which is at `position`, and then padding up to its length. The
  // cache must have room for both.
  void run(std::span<const TokenId> tokens, std::int64_t position, std::span<CacheTensor> cache);

  // The scores after one of the latest call's tokens, for a signature that has them.
  std::span<const float> logits(std::int64_t row);

 private:
  void write(std::size_t input, std::int64_t index, std::int64_t value);

  const Api* api_;
  CompiledModel* compiled_;
  const tflite::DecoderSignature* layout_;
  FoundSignature signature_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
  // In LiteRT's order.
  std::vector<TensorBuffer*> input_arguments_;
  std::vector<TensorBuffer*> output_arguments_;
  std::optional<CausalMask> mask_;
  std::int64_t positions_;          // How many it takes.
  std::optional<Widener> widener_;  // If it gives scores in f16.
};

}  // namespace nnlap::litert
