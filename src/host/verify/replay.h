#pragma once

#include "host/verify/decisions.h"
#include "host/verify/implementation.h"
#include "host/verify/judge.h"

namespace nnlap::verify {

struct Decider {
  Implementation* implementation;
  const Decisions* decisions;
};

// Shows whether near ties explain a difference. The reference makes the decisions again from the
// candidate's own scores, and computes the tail from the candidate's own decisions, so that no tie
// is left to fall another way. Returns a judgement of each of their results, of which those that
// are outputs of the model are the measured session's.
//
// The two must decide alike. Throws the engines' errors.
std::vector<Judgement> replay(Decider candidate, Decider reference, std::span<const Tensors> ours,
                              std::span<const Tensors> theirs, Leeway leeway);

}  // namespace nnlap::verify
