#include "core/base/time_limit.h"

#include <sys/time.h>

#include <algorithm>
#include <csignal>

namespace nnlap {
namespace {

constexpr Nanoseconds kMicrosecond = 1000;

// The alarm keeps ringing, since a ring just before a system call would not end that call.
constexpr timeval kBetweenRings{.tv_usec = 100'000};

volatile std::sig_atomic_t has_rung = 0;

void on_alarm(int /*signal*/) { has_rung = 1; }

void set_alarm(const itimerval& alarm) {
  setitimer(ITIMER_REAL, &alarm, nullptr);
  has_rung = 0;
}

}  // namespace

TimeLimit::TimeLimit(Nanoseconds duration) {
  struct sigaction action{};  // Without SA_RESTART.
  action.sa_handler = on_alarm;
  sigaction(SIGALRM, &action, nullptr);
  renew(duration);
}

TimeLimit::~TimeLimit() { set_alarm({}); }

void TimeLimit::renew(Nanoseconds duration) {
  duration_ = std::max(duration, kMicrosecond);  // Zero would turn the alarm off.
  set_alarm({kBetweenRings, {duration_ / kSecond, duration_ % kSecond / kMicrosecond}});
}

void throw_if_out_of_time() {
  if (has_rung == 0) return;
  set_alarm({});  // Destructors have waits of their own to do.
  throw OutOfTime();
}

}  // namespace nnlap
