#pragma once

#include <span>

#include "host/result/profile.h"

namespace nnlap {

// Below this, in nanoseconds, a profile shows mostly its own overhead.
inline constexpr double kLeastTimeOfASpot = 30'000;

// Two backends' times for some operators differ enough to tell of if one is this many times the
// other, and the slower loses this share of its whole time to them.
inline constexpr double kSlowerAlone = 2;
inline constexpr double kLeastLoss = 0.06;

// Rows of one profile whose work takes much less time in another.
struct Lag {
  std::string type;  // That which takes most of their time.
  std::vector<std::size_t> rows;
  double time = 0;
  double rival_time = 0;  // With the kernels that the rival adds around them.
};

// Both profiles are of one model on the same inputs. `times` has each row's time, less what the
// profiler may have added to it. `disturbance` is taken off the time of each lag.
//
// Engines fuse light operators in their own ways, so rows are not compared one by one. The model is
// parted into stretches, each from a matrix operator that both have a row for up to the next.
// Whatever is in doubt counts against the rival.
std::vector<Lag> find_lags(const Profile& profile, std::span<const double> times,
                           double disturbance, const Profile& rival);

}  // namespace nnlap
