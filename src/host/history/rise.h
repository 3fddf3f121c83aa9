#pragma once

#include <optional>
#include <span>

#include "host/history/steps.h"

// A rise that find_steps cannot see: one that takes up most of a short series, and so passes for
// its noise, or one that only the first point comes before. A pure function.
//
// Noise moves a figure down as often as up. So the series' greatest fall bounds its noise, and no
// rise can add to that.
namespace nnlap {

// If the last point is above the first by more than the share `threshold`, their intervals and the
// noise: the point from which the series stays over the threshold.
std::optional<std::size_t> find_rise(std::span<const NightlyValue> series, double threshold);

}  // namespace nnlap
