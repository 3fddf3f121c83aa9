#pragma once

#include "host/planner/field.h"

namespace nnlap {

// What the search for a split adds to the findings. Indices are of the field.
struct Splitting {
  std::optional<double> gain_bound;
  std::vector<SlowSpot> slow_spots;
  std::map<std::size_t, Forecast> forecasts;
  std::string why_no_split;  // If none has joined the field.
};

// Profiles the backends, bounds the gain, and searches for splits if that is worth it. The best
// join the field, checked if they promise a gain. Where the field has no leader, a split among the
// backends that run parts of the model becomes that. Writes exec_time.json if asked.
void find_splits(Field& field, Splitting& found);

}  // namespace nnlap
