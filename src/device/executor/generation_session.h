#pragma once

#include "device/engine/decoder.h"
#include "device/engine/session.h"

namespace nnlap {

// A decoder as a Session, so that the one timed loop measures language models too. A run is a
// generation, which no end-of-text token shortens. The inputs are the prompt and then the history,
// and the output is the new tokens, all as i32.
class GenerationSession final : public Session {
 public:
  GenerationSession(std::unique_ptr<Decoder> decoder, GenerationPlan plan);

  void prepare(const InputShapes& shapes) override;

  // Setting the history fills the cache with it.
  void set_input(std::size_t index, const TensorView& tensor) override;

  void rewind() override;
  void run() override;
  std::span<const StepSpan> steps() override { return steps_; }
  TensorView output(std::size_t index) override;
  EffectiveSettings settings() override { return decoder_->settings(); }
  void start_profile() override;
  KernelProfile finish_profile() override { return {}; }

  // Puts `tokens` after the first `kept` that earlier calls put into the cache: the first `at_once`
  // in one step, and the others one by one. Returns a row of scores for each step. The history is
  // then the tokens in the cache.
  Tensor score(std::int64_t kept, std::span<const TokenId> tokens, std::int64_t at_once);

  Decoder& decoder() { return *decoder_; }

 private:
  void read_history();

  std::unique_ptr<Decoder> decoder_;
  GenerationPlan plan_;
  std::vector<TokenId> prompt_;
  std::vector<TokenId> history_;
  bool holds_more_ = false;  // The cache has tokens after the history.
  std::vector<TokenId> new_tokens_;
  std::vector<StepSpan> steps_;
};

}  // namespace nnlap
