#pragma once

#include <optional>

#include "core/model/gguf/tensor_types.h"
#include "core/plan/backend_spec.h"

namespace nnlap::llamacpp {

// With llama.cpp's own numbers.
enum class FlashAttention : std::int8_t { kAuto = -1, kOff, kOn };

// What a backend spec asks for. The names, the values and the defaults are llama-bench's.
struct Options {
  int threads = 1;
  int n_batch = 2048;
  int n_ubatch = 512;
  int n_gpu_layers = 0;  // Negative for all.
  std::optional<FlashAttention> flash_attn;
  std::optional<bool> mmap;
  const gguf::TensorType* type_k = gguf::find_tensor_type("F16");
  const gguf::TensorType* type_v = type_k;
};

// Refuses an unknown key, and a value that its key does not take.
Options options_of(const BackendSpec& spec);

}  // namespace nnlap::llamacpp
