#pragma once

#include "host/inputs/input_set.h"

// Two versions of a model, such as its float and its int8 form, can take the same data.
namespace nnlap {

// Whether two tensors have the same type, scale and zero point.
bool stored_alike(const TensorSpec& a, const TensorSpec& b);

// Whether their shapes and types let them hold the same values.
bool hold_the_same(const TensorSpec& a, const TensorSpec& b);

// For each of `ours`, which of `theirs` holds the same thing: by name if the names pair off, and
// otherwise by position. Nothing if a shape or a type rules that out.
std::optional<std::vector<std::size_t>> find_counterparts(std::span<const TensorSpec> ours,
                                                          std::span<const TensorSpec> theirs);

// Another model's inputs as this one takes them, quantised or dequantised where they must be.
// Nothing if the two models take different things.
std::optional<InputSet> adopt_inputs(const Interface& ours, const Interface& theirs,
                                     const InputSet& inputs);

}  // namespace nnlap
