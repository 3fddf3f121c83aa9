#include "device/engine/onnx_decoder.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/tensor/elements.h"

namespace nnlap {
namespace {

using StepRole = onnx::StepPort::Role;

void fill_with(ElementType type, std::span<std::byte> memory, double number) {
  visit_element_type(type, [&]<typename T>(T) {
    const auto element = static_cast<T>(number);
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(memory.size() / sizeof(T)); ++i)
      store_element(memory, i, element);
  });
}

void store_integer(ElementType type, std::span<std::byte> memory, std::int64_t index,
                   std::int64_t value) {
  if (type == ElementType::kI32) {
    store_element(memory, index, static_cast<std::int32_t>(value));
  } else {
    store_element(memory, index, value);
  }
}

}  // namespace

void OnnxDecoder::prepare(std::int64_t context) {
  context_ = context;
  for (const onnx::StepPort& port : ports_.step) {
    const StepInput& input = inputs_.emplace_back(StepInput{
        port.type, port.shape, AlignedBuffer(byte_size(port.type, port.shape) * context)});
    fill_with(port.type, input.memory.bytes(), static_cast<double>(port.number(0, 1)));
  }
  if (ports_.logits.type == ElementType::kF16) widener_ = Widener::of<Float16>();
  if (ports_.logits.type == ElementType::kBF16) widener_ = Widener::of<BFloat16>();
  prepare_engine();
}

// A merged decoder's branch for a cache was traced with one token, and may lack the causal mask.
bool OnnxDecoder::takes_several() const {
  return !ports_.takes_one_token && (held_ == 0 || ports_.find(StepRole::kHasCache) == nullptr);
}

void OnnxDecoder::append(std::span<const TokenId> tokens) {
  if (held_ + std::ssize(tokens) > context_) throw engine_error("the model's cache is full");
  if (takes_several()) {
    read(tokens);
    return;
  }
  for (const TokenId& token : tokens) read({&token, 1});
}

void OnnxDecoder::read(std::span<const TokenId> tokens) {
  const std::int64_t count = std::ssize(tokens);
  const std::int64_t total = held_ + count;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    auto& [type, shape, buffer] = inputs_[i];
    const std::span<std::byte> memory = buffer.bytes();
    switch (ports_.step[i].role) {
      case StepRole::kTokens:
        shape.back() = count;
        for (std::int64_t k = 0; k < count; ++k) store_integer(type, memory, k, tokens[k]);
        break;
      case StepRole::kPositions:
        shape.back() = count;
        for (std::int64_t k = element_count(shape); k-- > 0;)
          store_integer(type, memory, k, held_ + (k % count));
        break;
      case StepRole::kTokenTypes:
        shape.back() = count;
        break;
      case StepRole::kMask:
        shape.back() = total;
        break;
      case StepRole::kHasCache:
      case StepRole::kPastLength:
      case StepRole::kTotalLength:
      case StepRole::kLastPosition:
      case StepRole::kRowToScore:
        fill_with(type, memory.first(size_of(type)),
                  static_cast<double>(ports_.step[i].number(held_, count)));
        break;
      case StepRole::kRowsToScore:
      case StepRole::kBeam:
        break;
    }
  }
  logits_ = call(inputs_, total);
  held_ = total;
  most_held_ = std::max(most_held_, total);
}

std::span<const float> OnnxDecoder::logits() {
  if (logits_.shape.empty() || logits_.bytes.empty())
    throw engine_error("the model's logits are {}, and score no token",
                       format_shape(logits_.shape));
  const std::int64_t vocabulary = logits_.shape.back();
  const auto row = logits_.bytes.last(vocabulary * size_of(logits_.type));
  if (logits_.type == ElementType::kF32)
    return {reinterpret_cast<const float*>(row.data()), row.size() / sizeof(float)};
  if (!widener_ || logits_.type != ports_.logits.type)
    throw engine_error("nnlap does not read logits of type {}", name_of(logits_.type));
  return widener_->widen(row);
}

bool OnnxDecoder::rewind(std::int64_t length) {
  if (length >= held_) return true;
  const std::int64_t kept =
      can_cut() && std::ranges::all_of(ports_.cache, &onnx::CachePort::counts_tokens) ? length : 0;
  cut(kept);
  held_ = kept;
  return kept == length;
}

EffectiveSettings OnnxDecoder::settings() {
  EffectiveSettings settings = engine_settings();
  DecoderSettings& decoder = settings.decoder ? *settings.decoder : settings.decoder.emplace();
  decoder.vocabulary = logits_.shape.empty() ? 0 : logits_.shape.back();
  decoder.context = context_;
  if (ports_.takes_one_token) {
    settings.details["prefill"] = "a call for each token";
  } else if (ports_.find(StepRole::kHasCache) != nullptr) {
    settings.details["prefill"] = "a call for each token, unless the cache is empty";
  }
  return settings;
}

std::int64_t OnnxDecoder::most_bytes_of_two_caches() const {
  std::size_t bytes = 0;
  for (const onnx::CachePort& port : ports_.cache) bytes += 2 * port.bytes_with(most_held_);
  return static_cast<std::int64_t>(bytes);
}

void keep_first_tokens(const onnx::CachePort& port, std::byte* tensor, std::int64_t held,
                       std::int64_t kept) {
  if (kept == 0 || !port.axis) return;
  // The tensor is a stretch of tokens for each head.
  const std::span<const std::int64_t> shape = port.shape;
  const std::size_t token = byte_size(port.type, shape.subspan(*port.axis));
  const std::int64_t stretches = element_count(shape.first(*port.axis));
  for (std::int64_t i = 1; i < stretches; ++i)
    std::memmove(tensor + (i * kept * token), tensor + (i * held * token), kept * token);
}

}  // namespace nnlap
