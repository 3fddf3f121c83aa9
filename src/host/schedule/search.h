#pragma once

#include <cstdint>
#include <optional>

#include "host/schedule/cost_table.h"

// The schedule module decides which processor runs each task of a graph, and in what order. It is
// pure arithmetic on prices, and knows nothing of models, engines or clocks.
//
// `fit_prices` (fit.h) corrects guessed prices by measured segments, for a CostTable
// (cost_table.h). Give the table to `find_schedule`, or for a pipeline to `find_stages` (stages.h).
// A Forecaster (forecast.h) tells a schedule's segments and time, and bound.h what no schedule can
// beat.
namespace nnlap {

enum class Wanted : std::uint8_t {
  kAny,
  kOneLaneSplit,  // Several segments on lane 0, even if one would be faster.
  kSeveralLanes,
};

// The quickest schedule that it finds: it starts from each processor alone, from the chain's
// dynamic programme and from HEFT, and improves them by simulated annealing. It makes the share
// `effort` of a bounded number of moves, and its answer depends on the arguments alone. Nothing if
// no schedule of that kind can run.
std::optional<Schedule> find_schedule(const CostTable& table, Wanted wanted = Wanted::kAny,
                                      double effort = 1);

}  // namespace nnlap
