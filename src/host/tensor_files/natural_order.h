#pragma once

#include <cstring>
#include <string>

namespace nnlap {

// Orders "sample_2" before "sample_10". Android's C library cannot, so this is for the host alone.
inline bool naturally_before(const std::string& left, const std::string& right) {
  return strverscmp(left.c_str(), right.c_str()) < 0;
}

}  // namespace nnlap
