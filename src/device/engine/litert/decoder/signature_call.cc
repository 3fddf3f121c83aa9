#include "device/engine/litert/decoder/signature_call.h"

#include <algorithm>
#include <utility>

#include "core/tensor/elements.h"

namespace nnlap::litert {
namespace {

constexpr TokenId kPaddingToken = 0;

// Empty ones for the cache, which has its ports at `side`.
std::vector<Buffer> own_buffers(const Api& api, std::span<const TensorSpec> ports,
                                std::span<const tflite::CachePort> cache,
                                std::size_t tflite::CachePort::* side) {
  std::vector<bool> is_cache(ports.size());
  for (const tflite::CachePort& port : cache) is_cache[port.*side] = true;
  std::vector<Buffer> buffers(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!is_cache[i]) buffers[i] = unwritten_buffer(api, ports[i]);
  }
  return buffers;
}

std::vector<TensorBuffer*> in_slots(std::span<const Buffer> buffers,
                                    std::span<const std::size_t> slots) {
  std::vector<TensorBuffer*> arguments(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) arguments[slots[i]] = buffers[i].get();
  return arguments;
}

}  // namespace

Buffer unwritten_buffer(const Api& api, const TensorSpec& spec) {
  const Shape& shape = spec.shape.value();
  return {api, spec.type, shape, byte_size(spec.type, shape)};
}

SignatureCall::SignatureCall(const Api& api, Model* model, CompiledModel* compiled,
                             const tflite::DecoderSignature& layout, bool in_half)
    : api_(&api),
      compiled_(compiled),
      layout_(&layout),
      signature_(find_signature(api, model, layout.signature.name, layout.signature.inputs,
                                layout.signature.outputs)),
      inputs_(own_buffers(api, layout.signature.inputs, layout.cache, &tflite::CachePort::input)),
      outputs_(
          own_buffers(api, layout.signature.outputs, layout.cache, &tflite::CachePort::output)),
      input_arguments_(in_slots(inputs_, signature_.input_slots)),
      output_arguments_(in_slots(outputs_, signature_.output_slots)),
      positions_(element_count(layout.signature.inputs[layout.positions].shape.value())) {
  if (layout.logits && layout.signature.outputs[*layout.logits].type == ElementType::kF16)
    widener_ = Widener::of<Float16>();
  if (layout.mask) {
    const TensorSpec& spec = layout.signature.inputs[*layout.mask];
    mask_.emplace(spec.type, inputs_[*layout.mask].bytes(), spec.shape.value().back(), in_half);
  }
}

void SignatureCall::run(std::span<const TokenId> tokens, std::int64_t position,
                        std::span<CacheTensor> cache) {
  // Padding is read as text that follows. No token sees it, and later ones overwrite it.
  for (std::int64_t i = 0; i < length(); ++i)
    write(layout_->tokens, i, i < std::ssize(tokens) ? tokens[i] : kPaddingToken);
  for (std::int64_t i = 0; i < positions_; ++i) write(layout_->positions, i, position + i);
  if (mask_) mask_->move_to(position);
  for (std::size_t i = 0; i < cache.size(); ++i) {
    const tflite::CachePort& port = layout_->cache[i];
    input_arguments_[signature_.input_slots[port.input]] = cache[i].current.get();
    if (!port.in_place) std::swap(cache[i].current, cache[i].spare);
    output_arguments_[signature_.output_slots[port.output]] = cache[i].current.get();
  }
  check(api_->LiteRtRunCompiledModel(compiled_, signature_.index, input_arguments_.size(),
                                     input_arguments_.data(), output_arguments_.size(),
                                     output_arguments_.data()),
        "run the model");
}

std::span<const float> SignatureCall::logits(std::int64_t row) {
  const std::size_t port = layout_->logits.value();
  const TensorSpec& spec = layout_->signature.outputs[port];
  const std::size_t width = spec.shape.value().back();
  const std::size_t row_bytes = width * size_of(spec.type);
  const auto bytes = outputs_[port].bytes().subspan(row * row_bytes, row_bytes);
  if (widener_) return widener_->widen(bytes);
  return {reinterpret_cast<const float*>(bytes.data()), width};
}

void SignatureCall::write(std::size_t input, std::int64_t index, std::int64_t value) {
  if (layout_->signature.inputs[input].type == ElementType::kI64) {
    store_element(inputs_[input].bytes(), index, value);
  } else {
    store_element(inputs_[input].bytes(), index, static_cast<std::int32_t>(value));
  }
}

}  // namespace nnlap::litert
