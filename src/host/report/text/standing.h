#pragma once

#include <vector>

#include "host/report/text/table.h"
#include "host/result/findings.h"

// How results stand to each other, as every report shows it.
namespace nnlap {

// Of a result's row, so that a time is never read without what the check found.
Tone tone_of(const Result& result);
Tone tone_of(const Findings& findings, std::size_t result);

// The results of the winner's standing that were not shown to be slower, the fastest first.
std::vector<std::size_t> close_rivals(const Findings& findings);

// "a; b; c; and 4 more".
std::string list_labels(const Findings& findings, std::span<const std::size_t> results);

}  // namespace nnlap
