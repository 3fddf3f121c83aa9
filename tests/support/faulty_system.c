// Preloaded into a staged runner, it makes the device go wrong in the way that SYSTEM_FAULT says.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

static int has_fault(const char* name) {
  const char* const fault = getenv("SYSTEM_FAULT");
  return fault != NULL && strcmp(fault, name) == 0 &&
         strstr(program_invocation_name, "nnlap-runners/") != NULL;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const long long second = 1000000000;
  static long readings = 0;
  if (syscall(SYS_clock_gettime, clock, time) != 0) return -1;
  long long now = (time->tv_sec * second) + time->tv_nsec;
  if (has_fault("fast clock")) now += now / 2;
  if (has_fault("coarse clock")) now -= now % (second / 250);
  if (has_fault("jumping clock") && ++readings % 100 == 0) now -= second / 100;
  *time = (struct timespec){now / second, now % second};
  return 0;
}

// False pinning claims success, but puts the thread on the CPU that SYSTEM_CPU names.
int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t* cpus) {
  if (has_fault("no pinning")) {
    errno = EPERM;
    return -1;
  }
  cpu_set_t other;
  if (has_fault("false pinning") && CPU_COUNT_S(size, cpus) == 1) {
    CPU_ZERO(&other);
    CPU_SET(strtol(getenv("SYSTEM_CPU"), NULL, 10), &other);
    return (int)syscall(SYS_sched_setaffinity, thread, sizeof other, &other);
  }
  return (int)syscall(SYS_sched_setaffinity, thread, size, cpus);
}

// The runner calls this on each file that is staged.
int fdatasync(int descriptor) {
  if (has_fault("spoilt files")) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    FILE* const file = fopen(path, "r+");
    if (file == NULL) return -1;
    fputs("spoilt", file);
    fclose(file);
  }
  return (int)syscall(SYS_fdatasync, descriptor);
}

// What a worker writes vanishes from the file that should hold it.
int memfd_create(const char* name, unsigned flags) {
  if ((has_fault("lost log") && strcmp(name, "nnlap-log") == 0) ||
      (has_fault("lost outputs") && strcmp(name, "nnlap-outputs") == 0))
    return open("/dev/null", O_RDWR);
  return (int)syscall(SYS_memfd_create, name, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
