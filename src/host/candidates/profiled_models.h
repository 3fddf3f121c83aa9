#pragma once

#include "host/attribution/attribute.h"
#include "host/candidates/measurement.h"

namespace nnlap {

// Maps the kernels that a candidate's engines ran to the operators of the user's model, through
// whatever files the engines were given. Those that must be written again go into `folder`.
Attribution attribute_to_model(const KernelProfile& kernels, const Measurement& measurement,
                               const std::filesystem::path& folder);

}  // namespace nnlap
