#pragma once

#include "core/system/cpu_set.h"
#include "device/engine/session.h"

// The pipeline executor: successive inputs are in different segments at once.
//
//   lane   a lasting thread that runs some of the segments, the oldest input first
//   slot   room for one input, its outputs, and every tensor that crosses a cut
//
// Each segment has one engine session, which takes the inputs in the order of their submission. So
// results come in that order, and a model's state sees it too. An input waits in its slot, so the
// slots bound every queue. Tensors are copied into and out of the slots, on the lanes' threads.
namespace nnlap {

// Different slots may be used by different threads. After any segment's error, every slot throws
// it.
class PipelineSlot : public Session {
 public:
  // Starts the inputs that are set on their way. Until await() returns, the slot must be left
  // alone.
  virtual void submit() = 0;
  virtual void await() = 0;

  // How many submissions, to any slot, came before this one's latest.
  virtual std::uint64_t number() const = 0;

  void run() final {
    submit();
    await();
  }
};

// Preparing any slot prepares them all, and must come first.
std::vector<std::unique_ptr<PipelineSlot>> make_pipeline(
    Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus,
    std::size_t slots);

}  // namespace nnlap
