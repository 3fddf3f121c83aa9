#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/model/model.h"

namespace nnlap::tflite {

// Older circle files have TensorFlow's batched product as this custom operator. It is rewritten as
// the builtin one.
inline constexpr std::string_view kCustomBatchMatMul = "BatchMatMulV2";

// Whether the entry point uses kCustomBatchMatMul, which onert has dropped and crashes on.
bool is_outdated_circle(const Model& model, const Signature& signature);

// The bytes of a .tflite file that computes what this .circle file does. If it uses something that
// only circle has, the error names that. Whether an engine has each operator is not checked.
std::string from_circle(std::span<const std::byte> circle);

}  // namespace nnlap::tflite
