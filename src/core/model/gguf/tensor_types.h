#pragma once

#include <cstdint>
#include <string_view>

namespace nnlap::gguf {

// One of ggml's ways to store a tensor. Weights are packed in blocks, each with its own scales.
struct TensorType {
  std::uint32_t id;
  std::string_view name;
  double bits;  // Of a weight, without the scales.
  std::int64_t block_weights;
  std::int64_t block_bytes;
};

// Null for a type that is newer than nnlap, or that ggml has given up.
const TensorType* find_tensor_type(std::uint32_t id);
const TensorType* find_tensor_type(std::string_view name);

}  // namespace nnlap::gguf
