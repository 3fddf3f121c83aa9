#pragma once

#include <filesystem>

#include "host/tensor_files/named_tensor.h"

namespace nnlap {

// ONE's layout: the datasets 0, 1, ... of group /value, by position. Other datasets, there or at
// the root if there is no such group, are read under their names.
TensorList read_hdf5(const std::filesystem::path& path);

// In ONE's layout. As there, bool is stored as u8. bf16 is stored as f32.
void write_hdf5(const std::filesystem::path& path, const TensorList& tensors);

}  // namespace nnlap
