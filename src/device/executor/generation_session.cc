#include "device/executor/generation_session.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "device/executor/greedy.h"

namespace nnlap {
namespace {

constexpr std::size_t kPromptInput = 0;

// A step's memory grows with its tokens. So the history goes in pieces of about the prompt's
// length, and leaves the peak as the prefill has it.
constexpr std::size_t kLeastPiece = 64;

std::vector<TokenId> tokens_in(const TensorView& tensor) {
  std::vector<TokenId> tokens(tensor.bytes.size() / sizeof(TokenId));
  std::ranges::copy(tensor.bytes, std::as_writable_bytes(std::span(tokens)).begin());
  return tokens;
}

}  // namespace

GenerationSession::GenerationSession(std::unique_ptr<Decoder> decoder, GenerationPlan plan)
    : decoder_(std::move(decoder)),
      plan_(plan),
      new_tokens_(plan.new_tokens),
      steps_(plan.new_tokens) {}

void GenerationSession::prepare(const InputShapes& /*shapes*/) { decoder_->prepare(plan_.context); }

void GenerationSession::set_input(std::size_t index, const TensorView& tensor) {
  if (index == kPromptInput) {
    prompt_ = tokens_in(tensor);
    return;
  }
  if (std::exchange(holds_more_, false) || !history_.empty()) decoder_->rewind(0);
  history_ = tokens_in(tensor);
  read_history();
}

void GenerationSession::read_history() {
  const std::size_t piece = std::max(kLeastPiece, prompt_.size());
  for (std::size_t start = 0; start < history_.size(); start += piece)
    decoder_->append(std::span(history_).subspan(start, std::min(piece, history_.size() - start)));
}

void GenerationSession::rewind() {
  if (std::exchange(holds_more_, false) && !decoder_->rewind(std::ssize(history_))) read_history();
}

void GenerationSession::run() {
  holds_more_ = true;
  std::span<const TokenId> next = prompt_;
  Nanoseconds start = now();
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    decoder_->append(next);
    const Nanoseconds scored = now();
    const std::optional<TokenId> token = choose_greedily(decoder_->logits());
    if (!token) {
      throw engine_error("the model's scores for new token {} are NaN or infinite", step + 1)
          .with_hint("its weights may be damaged, or overflow at this precision");
    }
    new_tokens_[step] = *token;
    next = std::span(new_tokens_).subspan(step, 1);
    steps_[step] = {start, scored, now()};
    start = steps_[step].chosen;
  }
}

TensorView GenerationSession::output(std::size_t /*index*/) {
  return {ElementType::kI32, {plan_.new_tokens}, std::as_bytes(std::span(new_tokens_))};
}

void GenerationSession::start_profile() { throw usage_error("a generation cannot be profiled"); }

Tensor GenerationSession::score(std::int64_t kept, std::span<const TokenId> tokens,
                                std::int64_t at_once) {
  if (kept < 0 || kept > std::ssize(history_) || at_once < 1 || at_once > std::ssize(tokens) ||
      kept + std::ssize(tokens) >= plan_.context)
    throw engine_error("the tokens to score do not fit the context");
  holds_more_ |= kept < std::ssize(history_);
  history_.resize(kept);
  rewind();
  history_.insert(history_.end(), tokens.begin(), tokens.end());

  decoder_->append(tokens.first(at_once));
  const std::int64_t vocabulary = std::ssize(decoder_->logits());
  Tensor rows(ElementType::kF32, {1 + std::ssize(tokens) - at_once, vocabulary});
  std::span<std::byte> room = rows.bytes();
  const auto keep_row = [&] {
    const auto row = std::as_bytes(decoder_->logits());
    if (row.size() != vocabulary * sizeof(float))
      throw engine_error("the number of the model's scores changes from step to step");
    std::memcpy(room.data(), row.data(), row.size());
    room = room.subspan(row.size());
  };
  keep_row();
  for (const TokenId& token : tokens.subspan(at_once)) {
    decoder_->append({&token, 1});
    keep_row();
  }
  return rows;
}

}  // namespace nnlap
