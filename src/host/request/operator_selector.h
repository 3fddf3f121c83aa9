#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/plan/index_ranges.h"

namespace nnlap {

// Operators by index, or by a word. The word is taken as the first of these that finds any
// operator: a type in any case, a name, or a shell pattern for either.
using OperatorTerm = std::variant<std::vector<IndexRange>, std::string>;

// Some of a model's operators. An operator's name may hold commas, so only a model can settle
// whether "a,b" is one name or two: `parts` count only if `whole` finds nothing.
struct OperatorSelector {
  std::string text;  // For labels and messages.
  OperatorTerm whole;
  std::vector<OperatorTerm> parts;

  static OperatorSelector named(const std::string& word) { return {word, word, {}}; }
  static OperatorSelector at(std::size_t index) {
    return {std::to_string(index), std::vector<IndexRange>{{index, index}}, {}};
  }
};

}  // namespace nnlap
