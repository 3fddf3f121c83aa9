#pragma once

#include <string_view>

namespace nnlap::litert {

// Refuses a key that LiteRT would ignore, and a value for which it would drop the key's whole
// group. The CPU's group has the empty name.
void require_known_option(std::string_view group, std::string_view key, std::string_view value);

}  // namespace nnlap::litert
