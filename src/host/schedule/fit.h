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

struct FittedPrices {
  std::vector<Prices> prices;  // By backend. A task that it was never seen to run is unsupported.
  std::vector<std::vector<double>> turns;  // From one backend to another.
};

// The prices, none negative, that best explain the observations. What these leave open about a cut
// is settled in proportion to its tensors' bytes.
FittedPrices fit_prices(const TaskGraph& graph, std::size_t backends,
                        std::span<const Observation> observations);

}  // namespace nnlap
