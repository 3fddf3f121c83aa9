#include "device/engine/litert/decoder/chunks.h"

#include <algorithm>

namespace nnlap::litert {

std::optional<std::size_t> choose_prefill(std::span<const std::int64_t> lengths, std::int64_t count,
                                          bool may_pad) {
  if (count < (may_pad ? 1 : lengths.back())) return std::nullopt;
  const auto filled = std::ranges::find_if(lengths, [&](auto length) { return length <= count; });
  if (filled == lengths.end()) return lengths.size() - 1;
  const auto index = static_cast<std::size_t>(filled - lengths.begin());
  if (!may_pad) return index;

  std::int64_t rest = count;
  for (const std::int64_t length : lengths) rest %= length;
  const std::int64_t padded = rest == 0 ? count : count - rest + lengths.back();
  return index > 0 && lengths[index - 1] <= padded ? index - 1 : index;
}

}  // namespace nnlap::litert
