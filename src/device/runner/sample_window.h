#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/protocol/messages.h"

namespace nnlap {

// The few samples that a worker has in memory; the rest stay in their files, so that the worker's
// peak is the model's however many there are. Samples are read, not mapped: unmapping one after
// each run would interrupt the engine's threads and empty their TLBs.
class SampleWindow {
 public:
  explicit SampleWindow(protocol::SampleCatalog catalog);

  // Maps a sample for as long as the result lives, and leaves the window alone.
  std::vector<HeldTensor> map(std::size_t sample);

  // The views last until the next call. `upcoming(i)` is the sample that will be wanted i calls
  // from now. Small ones are read many at a time, so that few runs follow a system call.
  std::span<const TensorView> fetch(const std::function<std::size_t(std::size_t)>& upcoming);

  // The total time spent reading samples, so that a throughput can leave that time out.
  Nanoseconds time_reading() const { return time_reading_; }

 private:
  using Entries = std::vector<protocol::CatalogEntry>;
  struct Slot {
    std::size_t sample = 0;
    Entries entries;
    std::vector<TensorView> views;
  };

  Entries entries_of(std::size_t sample);
  void fill(std::size_t index, std::size_t sample);
  void read(std::uint32_t file, std::uint64_t offset, std::span<std::byte> bytes);

  protocol::SampleCatalog catalog_;
  AlignedBuffer memory_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> slot_of_;  // By sample: where it was last put.
  FileDescriptor own_file_;             // The catalog's.
  FileDescriptor other_file_;
  std::uint32_t other_index_ = 0;
  Nanoseconds time_reading_ = 0;
};

}  // namespace nnlap
