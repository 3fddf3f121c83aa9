#pragma once

#include <string_view>

namespace nnlap {

// CMake and the wheel read the version from this line.
inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace nnlap
