#pragma once

#include "host/inputs/channels.h"
#include "host/inputs/input_set.h"

// Two versions of a model, such as its float and its int8 form, or its .onnx and its .tflite form,
// can take the same data.
namespace nnlap {

// Whether two tensors have the same type, scale and zero point.
bool stored_alike(const TensorSpec& a, const TensorSpec& b);

// Whether one is i32 and the other i64, as token ids and classes are in different formats.
bool differ_in_width(const TensorSpec& a, const TensorSpec& b);

// Whether their shapes and types let them hold the same values, in the same order.
bool hold_the_same(const TensorSpec& a, const TensorSpec& b);

// What the ports' fixed axes tell, as 1x8x?x? and 1x?x?x8 do, of a tensor that fits either way.
ChannelMove likely_move(const TensorSpec& from, const TensorSpec& to);

// For each of `ours`, which of `theirs` holds the same thing, perhaps with its channels elsewhere.
// Ports pair off by their numbers or names, and the rest in their order; failing that, each with
// the only one that fits. Nothing if shapes or types rule that out.
std::optional<std::vector<std::size_t>> find_counterparts(std::span<const TensorSpec> ours,
                                                          std::span<const TensorSpec> theirs);

// Another model's inputs as this one takes them: converted, and with their channels moved, where
// they must be. Nothing if the two models take different things.
std::optional<InputSet> adopt_inputs(const Interface& ours, const Interface& theirs,
                                     const InputSet& inputs);

}  // namespace nnlap
