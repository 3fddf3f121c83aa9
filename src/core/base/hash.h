#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace nnlap {

// XXH3-128 of the pieces laid end to end, as 32 hex digits. It tells files apart; it is no defence
// against forgery.
std::string content_hash(std::span<const std::span<const std::byte>> pieces);

std::string hash_of_text(std::string_view text);

}  // namespace nnlap
