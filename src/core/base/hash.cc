#include "core/base/hash.h"

#include <fmt/core.h>

#include <array>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nnlap {

std::string content_hash(std::span<const std::span<const std::byte>> pieces) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (const auto piece : pieces) XXH3_128bits_update(&state, piece.data(), piece.size());
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string hash_of_text(std::string_view text) {
  return content_hash(std::array{std::as_bytes(std::span(text))});
}

}  // namespace nnlap
