#pragma once

#include <cstddef>

// Some engines write into the caller's memory, but learn an output's size only by running. Such an
// output gets room to spare, which costs nothing until it is touched.
namespace nnlap {

inline constexpr std::size_t kDynamicOutputBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kMostDynamicOutputBytes = std::size_t{1} << 30U;

}  // namespace nnlap
