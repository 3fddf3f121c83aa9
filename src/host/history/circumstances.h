#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/history/side.h"

namespace nnlap {

struct Change {
  std::string what;
  std::string before;
  std::string after;
};

// Whether the seed can have changed what the model was given.
bool uses_seed(const Result& result);

// What, besides the cell, may change a time or an output, by the name that a diff shows. Every
// result has the same names; what is not known is empty.
std::map<std::string, std::string> circumstances_of(const Result& result);

// The circumstances that differ, and with them nnlap's version and the environment's variables,
// where both sides record those.
std::vector<Change> list_changes(const CellSide& before, const CellSide& after);

}  // namespace nnlap
