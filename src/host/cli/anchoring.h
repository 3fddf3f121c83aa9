#pragma once

#include <string>

namespace nnlap {

// Makes the relative paths in an argument absolute, since a suite's cells run in the suite's folder
// and not in the current one.
std::string anchored(std::string argument);

}  // namespace nnlap
