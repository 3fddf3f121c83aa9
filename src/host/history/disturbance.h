#pragma once

#include <string>

#include "host/history/side.h"

namespace nnlap {

// What the slower side met, if that alone can account for `ratio`, the new time of `part` over the
// old. Otherwise empty: a warning does not excuse a change of any size.
std::string explain_by_disturbance(const CellSide& before, const CellSide& after, TimedPart part,
                                   double ratio);

}  // namespace nnlap
