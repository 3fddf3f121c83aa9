#pragma once

#include "host/history/side.h"

// Whether the same inputs gave other outputs, by two results' fingerprints or, for generations,
// their quality.
namespace nnlap {

struct OutputChange {
  enum class Kind : std::uint8_t { kSame, kChanged, kNotCompared };

  Kind kind = Kind::kSame;
  std::string reason;  // What changed, or why nothing could be compared.
  bool more_nan = false;
  bool is_better = false;  // Only a perplexity can tell.
};

OutputChange judge_output_change(const CellSide& before, const CellSide& after);

std::string_view name_of(OutputChange::Kind kind);

}  // namespace nnlap
