#pragma once

#include <string>
#include <vector>

#include "core/tensor/shared_tensor.h"

// The tensor_files module reads and writes tensors, with a header for each format: npy.h, hdf5.h,
// proto.h, raw.h, image.h, literal.h, csv.h and json.h. The inputs module picks the reader or
// writer for a path.
//
// Readers give the cause of an error but not the file's path, which is the caller's context to add.
// Writers write in place; replace_file makes that atomic.
namespace nnlap {

struct NamedTensor {
  std::string name;  // Empty if it is known only by its position.
  HeldTensor tensor;
};

using TensorList = std::vector<NamedTensor>;

}  // namespace nnlap
