#pragma once

#include "study/check.h"

namespace nnlap {

// Finds the first operator on whose output `measured` and the reference part ways, for one sample,
// by running both on copies of the model that have inner tensors as outputs too. Where it cannot,
// the answer says why.
Divergence locate(const Setup& setup, const BackendRecord& measured, const BackendSpec& reference,
                  std::size_t sample);

}  // namespace nnlap
