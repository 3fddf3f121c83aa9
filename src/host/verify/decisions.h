#pragma once

#include "core/plan/plan.h"
#include "host/verify/anatomy.h"

namespace nnlap::verify {

// A decision is an operator whose result can change wholly with the last digit of a float: a
// selection, such as ArgMax, TopK or a non-maximum suppression, or a threshold. The decisions part
// a graph in three: the scores before them, the decisions themselves, and the tail that follows.
struct Decisions {
  Cut deciding;
  Cut tail;
  std::vector<ValueId> crossing;  // All that the two cuts take or make, but for the model's inputs.
  std::vector<bool> is_decided;   // By value: a decision lies on a path to it.
  std::string first;              // The type of the first selection, or else the first threshold.
  bool selects = false;

  bool empty() const { return deciding.operators.empty(); }
};

Decisions find_decisions(const Anatomy& anatomy);

// Whether two graphs part in the same way, so that their crossing values pair off in order.
bool decide_alike(const Anatomy& anatomy, const Decisions& decisions, const Anatomy& other,
                  const Decisions& others);

// Which operand holds the scores that this result of a selection picks from, if it holds picks.
std::optional<std::size_t> scores_operand(const Operator& op, std::size_t result);

// The score of each pick, so that two picks that tie exactly come out the same. A pick that is out
// of range gives NaN.
Tensor scores_picked(const Anatomy& anatomy, const Operator& op, const TensorView& picks,
                     const TensorView& scores, const Coding& coding);

// Whether engines may give its picks in any order.
bool leaves_order_open(const Operator& op);

}  // namespace nnlap::verify
