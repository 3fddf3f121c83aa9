#pragma once

#include <string>

#include "host/result/profile.h"

namespace nnlap {

// A profile's figures for people to read, with no more digits than the profiler's clock gives.
class ProfileFigures {
 public:
  explicit ProfileFigures(const Profile& profile)
      : resolution_(profile.resolution), run_time_(profile.run_time) {}

  // "1.24 ms", "-12 µs", or "<1 µs".
  std::string time(double nanoseconds) const;

  // Of the run: "12.4%", or "12%" if a step of the clock is more than a thousandth of the run.
  std::string share(double nanoseconds) const;

  // "140 GFLOP/s", or else "21 GB/s". Both of these are empty for a row that has no such figure.
  std::string rate(const OperatorTime& row) const;
  // "62%", "<1%" or ">100%".
  std::string roofline_share(const OperatorTime& row) const;

 private:
  // How many digits of the time of one call mean something, from 1 to 3.
  int digits_of(const OperatorTime& row) const;

  double resolution_;
  double run_time_;
};

}  // namespace nnlap
