#pragma once

#include <filesystem>
#include <string>

#include "host/tensor_files/named_tensor.h"

namespace nnlap {

// A plain little-endian, row-major array is mapped, not read.
HeldTensor read_npy(const std::filesystem::path& path);
Tensor parse_npy(std::span<const std::byte> bytes);

// Each of the arrays that were saved into one file, one after another, as a .npy of its own.
std::vector<std::span<const std::byte>> split_npy(std::span<const std::byte> bytes);

// NumPy has no bf16, so that is written as f32.
std::string format_npy(const TensorView& tensor);

// The names that numpy.savez makes up, arr_0 and so on, are read as no names.
TensorList read_npz(const std::filesystem::path& path);
void write_npz(const std::filesystem::path& path, const TensorList& tensors);

}  // namespace nnlap
