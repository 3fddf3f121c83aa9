#pragma once

#include <span>
#include <string>
#include <vector>

namespace nnlap {

// Each name within `most` columns, with "…" for what is left out. The parts that go are those that
// most of the names have, wherever they stand. Equal names stay equal, and distinct names stay
// distinct: where nothing else does that, by a number such as "~2", even if that needs more room.
std::vector<std::string> shorten_names(std::span<const std::string> names, std::size_t most);

}  // namespace nnlap
