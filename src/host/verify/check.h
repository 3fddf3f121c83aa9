#pragma once

#include "host/request/output_request.h"
#include "host/verify/implementation.h"
#include "host/verify/output_verdicts.h"

// The output check. docs/checking.md describes it; this is its one entry.
//
//   candidate   what was measured: one model on one backend, or through one plan
//   reference   what it is held to: a plainer backend, or another form of the model
//   probe       a further input, made for the check
//   signal      how far the reference's tensor moves from one input to another
//   foil        the reference's tensor for another input: what a stale backend would give
namespace nnlap::verify {

inline constexpr Nanoseconds kDefaultCheckTime = 30 * kSecond;

// Runs the candidate on the user's samples, for as long as the request allows, and on whatever else
// it takes to judge it. Gives the verdicts their check and fingerprints, any warning of NaN or of a
// difference and, on request, its divergence. Without a reference the candidate is unchecked, and
// the caller gives the reason.
//
// Throws the error of a candidate that fails on one of its samples.
void check_outputs(Implementation& candidate, Implementation* reference,
                   const OutputRequest& request, OutputVerdicts& verdicts);

// Whether a few runs give, to the last bit, what the check that made the verdicts saw.
bool repeats_outputs(Implementation& candidate, const OutputVerdicts& verdicts);

// Adds a warning, unless there is one. `where` may name the sample.
void warn_of_nans(const Ports& ports, const Tensors& outputs, std::string_view where,
                  Notices& notices);

}  // namespace nnlap::verify
