#pragma once

#include <cstdint>
#include <ctime>

namespace nnlap {

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kMillisecond = 1'000'000;
inline constexpr Nanoseconds kSecond = 1'000 * kMillisecond;

inline Nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

// Monotonic. Not comparable between devices.
inline Nanoseconds now() { return read_clock(CLOCK_MONOTONIC); }

// User and system time of all this process's threads. A system call: keep it out of loops.
inline Nanoseconds process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

template <typename Body>
Nanoseconds time_of(const Body& body) {
  const Nanoseconds start = now();
  body();
  return now() - start;
}

constexpr double to_milliseconds(double nanoseconds) { return nanoseconds / kMillisecond; }
constexpr double to_seconds(double nanoseconds) { return nanoseconds / kSecond; }

}  // namespace nnlap
