#pragma once

#include <exception>

#include "core/base/clock.h"

namespace nnlap {

// Thrown out of a wait that has outlasted a TimeLimit. Like Interrupted, it is no Error: the stream
// that was being read or written is of no more use, so nothing on the way up may try it again.
class OutOfTime : public std::exception {
 public:
  const char* what() const noexcept override { return "out of time"; }
};

// Bounds all the waiting that is done while it lives, however deep in a call. Once the time is up,
// the next wait for a pipe or a socket that does not end by itself throws OutOfTime, once.
//
// It uses the process's alarm, so there may be only one, in a process with one thread.
class TimeLimit {
 public:
  explicit TimeLimit(Nanoseconds duration);
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit();

  // Counts again from now, for work that has shown a sign of life.
  void renew(Nanoseconds duration);

  Nanoseconds duration() const { return duration_; }

 private:
  Nanoseconds duration_ = 0;
};

// For a loop whose system call has failed with EINTR.
void throw_if_out_of_time();

}  // namespace nnlap
