#pragma once

#include <cstdint>
#include <optional>

#include "core/system/device_info.h"

namespace nnlap {

// The most that all of a command's workers may hold at once, by the sum of their peak RSS.
class MemoryLimit {
 public:
  MemoryLimit() = default;  // No limit.

  // Without a limit from the user, most of what the device has free.
  MemoryLimit(std::optional<std::int64_t> given_kb, const DeviceInfo& device);

  bool holds(std::int64_t kb) const { return !kb_ || kb <= *kb_; }
  bool is_given() const { return given_; }

  // Throws if one worker alone is past the user's limit. A worker that is only past the free memory
  // has run all the same, and so may go on.
  void require_room_for(std::int64_t worker_kb) const;

 private:
  std::optional<std::int64_t> kb_;
  bool given_ = false;
};

}  // namespace nnlap
