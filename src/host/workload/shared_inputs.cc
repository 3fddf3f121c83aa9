#include "host/workload/shared_inputs.h"

#include <algorithm>
#include <map>

#include "core/base/bytes.h"

namespace nnlap {
namespace {

// Too little to show in a peak, and enough that small samples are seldom read.
constexpr std::uint64_t kWindowBytes = std::uint64_t{256} << 10U;
constexpr std::uint64_t kBookkeepingBytes = 192;  // For each tensor in the window.

// The index of `value` in `list`, to which it is added if `known` lacks it.
template <typename Value>
std::uint32_t intern(const Value& value, std::map<Value, std::uint32_t>& known,
                     std::vector<Value>& list) {
  const auto [entry, added] = known.try_emplace(value, static_cast<std::uint32_t>(list.size()));
  if (added) list.push_back(value);
  return entry->second;
}

}  // namespace

SharedInputs::SharedInputs(const InputSet& inputs)
    : message_{.feeds = inputs.feeds, .steps = inputs.steps} {
  protocol::SampleCatalog& catalog = message_.catalog;
  catalog.samples = inputs.samples.size();
  catalog.room.resize(inputs.samples.front().size());
  std::map<std::string, std::uint32_t> files;
  std::map<protocol::Layout, std::uint32_t> layouts;
  intern(spill_.path(), files, catalog.files);

  std::map<std::pair<const std::byte*, std::size_t>, TensorLocation> shared;  // By their bytes.
  std::vector<protocol::CatalogEntry> entries;
  for (const std::vector<HeldTensor>& sample : inputs.samples) {
    for (std::size_t input = 0; input < sample.size(); ++input) {
      const auto& [type, shape, bytes] = sample[input].view();
      const auto [entry, added] = shared.try_emplace({bytes.data(), bytes.size()});
      if (added) entry->second = sample[input].share(spill_);
      entries.push_back({intern(entry->second.path, files, catalog.files),
                         intern({type, shape}, layouts, catalog.layouts), entry->second.offset,
                         bytes.size()});
      catalog.room[input] = std::max<std::uint64_t>(
          catalog.room[input], round_up(bytes.size(), AlignedBuffer::kAlignment));
    }
  }
  catalog.offset = spill_.append(std::as_bytes(std::span(entries)));

  std::uint64_t slot = 1;
  for (const std::uint64_t room : catalog.room) slot += room + kBookkeepingBytes;
  catalog.window = std::clamp<std::uint64_t>(kWindowBytes / slot, 1, catalog.samples);
}

}  // namespace nnlap
