#pragma once

#include "result/result.h"
#include "study/setup.h"

namespace nnlap {

// Runs the first sample on the plainest other backend that can, and judges `outputs` against it.
// A difference adds a warning.
Check check_outputs(const Setup& setup, const BackendRecord& measured, const Tensors& outputs,
                    Notices& notices);

}  // namespace nnlap
