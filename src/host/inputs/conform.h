#pragma once

#include <string_view>

#include "core/base/notices.h"
#include "core/tensor/shared_tensor.h"
#include "core/tensor/tensor_spec.h"

namespace nnlap {

// Whether a fixed shape is one that `spec` allows.
bool allows(const TensorSpec& spec, const Shape& shape);

// "1x?x8", or "1x?x8, up to 1x64x8".
std::string allowed_shapes(const TensorSpec& spec);

// The tensor as the input takes it. A type is converted, with a note that starts with `label`, only
// where it is the likely accident of saving from Python and nothing but rounding is lost. Any other
// difference is an error that says what is needed and what was given.
HeldTensor conform(const HeldTensor& tensor, const TensorSpec& input, std::string_view label,
                   Notices& notices);

}  // namespace nnlap
