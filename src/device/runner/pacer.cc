#include "device/runner/pacer.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>

namespace nnlap {

void Pacer::begin_block(protocol::Pace pace) {
  pace_ = pace;
  slept_ = 0;
  if (!is_on()) return;
  prctl(PR_SET_TIMERSLACK, 1);  // By default the kernel may oversleep by 50 µs.
  due_ = std::max(due_, now() - backlog_);
}

Nanoseconds Pacer::wait() {
  const Nanoseconds start = now();
  if (start < due_) {
    const timespec until{due_ / kSecond, due_ % kSecond};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
    }
    slept_ += now() - start;
  }
  return due_;
}

void Pacer::run_ended(Nanoseconds end) {
  due_ = pace_.period > 0 ? due_ + pace_.period : end + pace_.delay;
  backlog_ = std::max<Nanoseconds>(0, end - due_);
}

}  // namespace nnlap
