#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace nnlap::tflite {

// Older circle files have TensorFlow's batched product as this custom operator. It is rewritten as
// the builtin one.
inline constexpr std::string_view kCustomBatchMatMul = "BatchMatMulV2";

// The bytes of a .tflite file that computes what this .circle file does. If it uses something that
// only circle has, the error names that. Whether an engine has each operator is not checked.
std::string from_circle(std::span<const std::byte> circle);

}  // namespace nnlap::tflite
