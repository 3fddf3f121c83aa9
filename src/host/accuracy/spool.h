#pragma once

#include <optional>
#include <vector>

#include "core/base/file.h"
#include "host/verify/evidence.h"

namespace nnlap::accuracy {

// Keeps lists of tensors in a nameless temporary file, so that they need not be made again. What
// does not fit, within kMostBytes and half of the disk's free space, is simply not kept.
class Spool {
 public:
  static constexpr std::uint64_t kMostBytes = 2'000'000'000;

  void keep(std::size_t key, const verify::Tensors& tensors);
  std::optional<verify::Tensors> find(std::size_t key) const;

  // Nothing more will be kept.
  void seal() { room_ = 0; }

 private:
  bool open();

  FileDescriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t room_ = kMostBytes;
  std::vector<std::int64_t> offsets_;  // By key; -1 where nothing is kept.
};

}  // namespace nnlap::accuracy
