#pragma once

#include <filesystem>

#include "core/tensor/shared_tensor.h"
#include "core/tensor/tensor_spec.h"

namespace nnlap {

// Maps a file of bare little-endian elements, which must fill `spec` exactly. Text, images and
// other known kinds of file are refused, even if their size fits.
HeldTensor read_raw(const std::filesystem::path& path, const TensorSpec& spec);

// The shape within `spec` that has `count` elements: its own if it is fixed, or with its one free
// dimension settled. The error says what is needed and what was given.
Shape shape_holding(const TensorSpec& spec, std::int64_t count);

}  // namespace nnlap
