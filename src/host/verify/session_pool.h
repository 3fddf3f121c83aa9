#pragma once

#include <list>
#include <memory>

#include "host/verify/implementation.h"
#include "host/workload/live_session.h"
#include "host/workload/memory_limit.h"

namespace nnlap {

// Keeps the output check's workers within the memory limit. To make room for one, it ends those
// that were used longest ago, and opens them again when they are next asked to run.
class SessionPool {
 public:
  explicit SessionPool(MemoryLimit limit) : limit_(limit) {}

  // The session is opened by its first run, unless `opened` is given. The pool must outlive it.
  verify::Evaluator add(std::function<LiveSession()> open, std::optional<LiveSession> opened = {});

  // For a session that cannot be replaced, since its having been timed is the point of checking it.
  verify::Evaluator add_timed(LiveSession session) { return add(nullptr, std::move(session)); }

  // Before opening a session that is to be given to add(). One engine may well need twice what
  // another does.
  void make_room_for_another() { make_room(2 * largest_kb_); }

  // Whether a worker that has not run yet is likely to fit beside one of `kb`.
  bool has_room_beside(std::int64_t kb) const { return limit_.holds(2 * kb); }

 private:
  struct Slot {
    std::function<LiveSession()> open;
    std::optional<LiveSession> session;
    std::optional<std::int64_t> peak_kb;
    bool has_run = false;
  };

  Tensors evaluate(const std::shared_ptr<Slot>& slot, const Tensors& sample);
  void make_room(std::int64_t kb);
  void learn_peak(Slot& slot);

  MemoryLimit limit_;
  std::list<std::weak_ptr<Slot>> slots_;  // The one that was used last is last.
  std::int64_t largest_kb_ = 0;
};

}  // namespace nnlap
