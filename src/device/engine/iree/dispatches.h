#pragma once

#include "core/plan/kernel_profile.h"
#include "core/plan/plan.h"
#include "core/tensor/tensor.h"

namespace nnlap::iree {

// The flag that gives one of IREE's programs this input, which is saved at `path`.
std::string save_input(const TensorView& tensor, const std::string& path);

// Reads what profile.py returns.
KernelProfile parse_dispatches(std::string_view text);

}  // namespace nnlap::iree
