#pragma once

#include "study/measurement.h"

namespace nnlap {

// Runs the samples once more, untimed, to look at the outputs: records their shapes, looks for NaN,
// compares them with what is expected, and saves them. Returns those of the first sample.
//
// Where one run stands for all, it is the principal one: the first sample, or a sequence's last
// step.
Tensors verify_outputs(const Setup& setup, Trial& trial, OutputUses& uses, Result& result);

}  // namespace nnlap
