#pragma once

#include <span>
#include <string>

#include "result/result.h"

// Parts of a result in words, for whichever report needs them.
namespace nnlap {

// "litert:xnnpack 2.4.1, 1 thread, f32".
std::string describe(const BackendRecord& backend);
std::string describe(const Check& check);
std::string describe(const OutputExpectation& output, std::size_t samples);

// "1x8, 5 × 2x1x4".
std::string describe_shapes(std::span<const TensorRecord> tensors);

// The shapes that tell `result` from the others of its sweep.
std::string row_label(const Result& result, std::span<const Result> sweep);

}  // namespace nnlap
