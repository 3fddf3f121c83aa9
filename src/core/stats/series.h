#pragma once

#include <optional>
#include <span>

#include "core/stats/order.h"

// Statistics of times in the order they were taken. Neighbouring runs share the machine's state,
// so these treat long stretches of runs as the independent observations, not single runs.

namespace nnlap {

// A 95% interval for the median of the process that made the series. It cannot see a state that
// lasted the whole series. Nothing for fewer than six values.
std::optional<Interval> series_median_interval(std::span<const double> series);

// The last stretches' median over the first stretches', if every one of the last lies to the same
// side of every one of the first and the middle lies between. Otherwise nothing.
std::optional<double> series_drift(std::span<const double> series);

}  // namespace nnlap
