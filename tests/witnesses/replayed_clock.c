// Preloaded, it stops the wall clock, which then moves only by pass_time. LoadGen takes no times
// from outside, so this is how it is made to measure exactly those that nnlap did.

#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const int64_t kSecond = 1000000000;
static _Atomic int64_t passed = 0;

void pass_time(int64_t nanoseconds) { atomic_fetch_add(&passed, nanoseconds); }

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock != CLOCK_REALTIME) return (int)syscall(SYS_clock_gettime, clock, time);
  const int64_t now = atomic_load(&passed);
  *time = (struct timespec){.tv_sec = 1 + (now / kSecond), .tv_nsec = now % kSecond};
  return 0;
}
