#pragma once

#include <cstdint>
#include <optional>

#include "host/schedule/cost_table.h"

// The schedule module decides which processor runs each task of a graph, and in what order. It is
// pure arithmetic on prices, and knows nothing of models, engines or clocks.
//
// `fit_prices` (fit.h) turns measured segments into prices for a CostTable (cost_table.h). Give the
// table to `find_schedule`; a Forecaster (forecast.h) tells a schedule's segments and time.
namespace nnlap {

enum class Wanted : std::uint8_t {
  kAny,
  kOneLaneSplit,  // Several segments on lane 0, even if one would be faster.
  kSeveralLanes,
};

// The quickest schedule that it finds: it starts from each processor alone, from the chain's
// dynamic programme and from HEFT, and improves them by simulated annealing. Its effort is bounded,
// and its answer depends on the arguments alone. Nothing if no schedule of that kind can run.
std::optional<Schedule> find_schedule(const CostTable& table, Wanted wanted = Wanted::kAny);

}  // namespace nnlap
