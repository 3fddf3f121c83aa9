#pragma once

#include <optional>
#include <span>

#include "host/schedule/cost_table.h"

namespace nnlap {

// How long one segment took within a run of the whole model.
struct Observation {
  std::size_t backend = 0;
  std::vector<std::size_t> tasks;    // Ascending.
  std::optional<std::size_t> after;  // The backend of the segment before it.
  double time = 0;
};

struct PriceList {
  std::vector<Prices> prices;              // By backend.
  std::vector<std::vector<double>> turns;  // From one backend to another.
};

// The prices, none negative, that best explain the observations while keeping near the guesses. A
// task's guess is trusted to about a quarter, and a cut's hardly at all. What is unsupported stays
// so, and must not have been observed.
PriceList fit_prices(const TaskGraph& graph, const PriceList& guesses,
                     std::span<const Observation> observations);

}  // namespace nnlap
