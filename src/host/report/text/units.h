#pragma once

#include <cstdint>
#include <string>

// Numbers for people to read: about three significant digits, and never an exponent.
namespace nnlap {

// The unit that suits one time, so that the times around it can be read against each other.
class TimeUnit {
 public:
  explicit TimeUnit(double nanoseconds);

  std::string number(double nanoseconds) const;
  std::string with_unit(double nanoseconds) const { return number(nanoseconds) + " " + name_; }

 private:
  double size_ = 1;
  const char* name_ = "ns";
};

std::string format_time(double nanoseconds);
std::string format_time(std::int64_t nanoseconds);
std::string format_number(double value);

// A quantised output's error: "1 step", "3 steps".
std::string format_steps(double steps);

// "3.47 M", in powers of 1000.
std::string format_count(double count);

// "21.0 MB", in powers of 1024, as the kernel counts.
std::string format_kilobytes(double kilobytes);
std::string format_bytes(std::int64_t bytes);

}  // namespace nnlap
