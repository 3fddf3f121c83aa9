#pragma once

#include "host/inputs/dump.h"
#include "host/verify/expectation.h"
#include "host/verify/output_verdicts.h"
#include "host/workload/setup.h"

namespace nnlap {

// What is to be done with the outputs, beyond checking them against a reference.
struct OutputUses {
  Expectations expectations;
  Dumper dumper;
  // The model whose ports the expectations name, if that is another, whose outputs pair off.
  const Setup* expected_of = nullptr;
};

// Runs the samples once more, untimed: records the outputs' shapes, compares the outputs with what
// is expected, and saves them.
//
// Where one run stands for all, it is the principal one: the first sample, or a sequence's last
// step.
void use_outputs(const Setup& setup, LiveSession& session, OutputUses& uses,
                 OutputVerdicts& verdicts);

}  // namespace nnlap
