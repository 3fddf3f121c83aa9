#pragma once

#include <string>

#include "host/verify/tally.h"

// How far two correct runs may be apart. docs/checking.md gives each limit and its reason.
namespace nnlap::verify {

// The evidence must be within the limits by each of these.
std::vector<Ruler> rulers_for(const Evidence& evidence, const Spread& spread, const Leeway& leeway);

struct Ruling {
  bool exceeded = false;
  std::string where;     // If only a part is beyond its limit: "at index 3 of axis 1".
  bool telling = false;  // The foils, given in place of the actual tensors, would not have passed.
};

Ruling apply_limits(const Tally& tally, const Evidence& evidence, const Leeway& leeway);

}  // namespace nnlap::verify
