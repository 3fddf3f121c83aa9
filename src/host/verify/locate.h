#pragma once

#include "host/verify/examiner.h"

namespace nnlap::verify {

// Finds the candidate's first operator whose result differs from the reference's, on a batch on
// which their outputs differ. Between two models, tensors pair off by name.
Divergence locate(const Examiner& examiner, Batch batch);

}  // namespace nnlap::verify
