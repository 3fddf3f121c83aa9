#include "core/model/pte/container.h"

#include "core/base/error.h"

namespace nnlap::pte {
namespace {

struct SegmentSlot {
  enum : std::uint8_t { kOffset, kSize };
};
struct NamedDataSlot {
  enum : std::uint8_t { kKey };
};

}  // namespace

Bytes part_of(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw usage_error("the file is truncated or damaged: part of it lies past its end")
        .with_hint("download or copy it again");
  }
  return bytes.subspan(offset, size);
}

std::vector<Bytes> read_segments(const FlatTable& root, int slot, Bytes file, std::uint64_t base) {
  std::vector<Bytes> segments;
  for (const FlatTable& segment : root.tables(slot)) {
    const auto size = segment.scalar<std::uint64_t>(SegmentSlot::kSize);
    // The exporter places an empty segment without padding the file up to it.
    segments.push_back(size == 0
                           ? Bytes()
                           : part_of(part_of(file, base, file.size() - base),
                                     segment.scalar<std::uint64_t>(SegmentSlot::kOffset), size));
  }
  return segments;
}

std::vector<std::string_view> read_keys(const FlatTable& root, int slot,
                                        GraphAllowance& allowance) {
  std::vector<std::string_view> keys;
  for (const FlatTable& entry : root.tables(slot)) {
    allowance.count_tensor();
    allowance.count_bytes(keys.emplace_back(entry.string(NamedDataSlot::kKey)).size());
  }
  return keys;
}

}  // namespace nnlap::pte
