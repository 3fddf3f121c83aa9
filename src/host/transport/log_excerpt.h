#pragma once

#include <string>
#include <string_view>

namespace nnlap {

// The few lines of an engine's output that best explain a failure, each after a newline. Empty if
// they would add nothing to `message`.
std::string excerpt_of_log(std::string_view log, std::string_view message);

}  // namespace nnlap
