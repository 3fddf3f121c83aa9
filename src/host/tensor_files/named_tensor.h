#pragma once

#include <string>
#include <vector>

#include "core/tensor/shared_tensor.h"

// The readers in this folder give the cause of an error but not the file's path, which is the
// caller's context to add. The writers write in place; replace_file makes that atomic.
namespace nnlap {

struct NamedTensor {
  std::string name;  // Empty if it is known only by its position.
  HeldTensor tensor;
};

using TensorList = std::vector<NamedTensor>;

}  // namespace nnlap
