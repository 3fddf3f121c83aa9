#pragma once

#include "host/result/findings.h"
#include "host/tuner/finals.h"
#include "host/tuner/mixing.h"

// From what the tuner holds to what a result document does.
namespace nnlap {

// A result for each candidate, and for each variant that could not be made. Every ratio is to the
// original. `tuning` gains all that indexes the results.
Findings findings_of(const VariantSet& variants, TunedSet& set, const Choice& choice,
                     Tuning tuning);

// Tells why faster candidates lost although their measured loss was within the budget.
void explain_refusals(std::span<TunedCandidate* const> fastest_first, const TunedCandidate& winner,
                      Notices& notices);

// The operators that have an error or a cost, in the graph's order.
std::vector<LayerRecord> layers_of(const Variant& variant, std::span<const OperatorError> errors,
                                   std::span<const OperatorCost> costs);

}  // namespace nnlap
