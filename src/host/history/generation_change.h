#pragma once

#include <optional>
#include <vector>

#include "host/history/circumstances.h"
#include "host/history/output_change.h"

// How a language model's outputs changed. Both results must be generations. Its tokens decide
// nothing, since rounding can turn one, and with it all that follow.
namespace nnlap {

// By the perplexities, if those are of the same tokens.
OutputChange judge_quality_change(const Result& before, const Result& after);

// What is worth knowing, and is no failure: the first token that differs, and a divergence from
// the reference that moved.
std::vector<Change> list_generation_changes(const Result& before, const Result& after);

}  // namespace nnlap
