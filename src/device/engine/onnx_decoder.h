#pragma once

#include <vector>

#include "core/model/onnx/decoder_ports.h"
#include "core/tensor/tensor.h"
#include "core/tensor/widener.h"
#include "device/engine/decoder.h"

namespace nnlap {

// What is the same on every engine for a decoder with ONNX's usual ports: it divides tokens among
// calls, fills the inputs of each, and picks out the last token's scores. An engine adds the call
// itself and the keeping of the cache.
class OnnxDecoder : public Decoder {
 public:
  void prepare(std::int64_t context) final;
  void append(std::span<const TokenId> tokens) final;
  std::span<const float> logits() final;
  bool rewind(std::int64_t length) final;
  EffectiveSettings settings() final;

 protected:
  // Its memory has room for the whole context, and never moves.
  struct StepInput {
    ElementType type;
    Shape shape;
    AlignedBuffer memory;
  };

  explicit OnnxDecoder(onnx::DecoderPorts ports) : ports_(std::move(ports)) {}

  const onnx::DecoderPorts& ports() const { return ports_; }
  std::int64_t context() const { return context_; }
  std::int64_t held() const { return held_; }  // The tokens in the cache.

  // Of a cache that each call writes anew, so that a past and a present lie side by side.
  std::int64_t most_bytes_of_two_caches() const;

  virtual void prepare_engine() = 0;

  // Leaves `total` tokens in the cache, and gives the logits. The inputs are in the ports' order.
  virtual TensorView call(std::span<const StepInput> inputs, std::int64_t total) = 0;

  virtual bool can_cut() const { return true; }
  // To fewer tokens than it holds. That is none, unless it can cut and has no recurrent state.
  virtual void cut(std::int64_t length) = 0;

  // With `decoder` set, for the cache's bytes.
  virtual EffectiveSettings engine_settings() = 0;

 private:
  bool takes_several() const;
  void read(std::span<const TokenId> tokens);

  onnx::DecoderPorts ports_;
  std::int64_t context_ = 0;
  std::int64_t held_ = 0;
  std::int64_t most_held_ = 0;
  std::vector<StepInput> inputs_;
  TensorView logits_;
  std::optional<Widener> widener_;  // For logits of 16 bits.
};

// Turns a cache tensor of `held` tokens, in ordinary memory, into one of its first `kept`.
void keep_first_tokens(const onnx::CachePort& port, std::byte* tensor, std::int64_t held,
                       std::int64_t kept);

}  // namespace nnlap
