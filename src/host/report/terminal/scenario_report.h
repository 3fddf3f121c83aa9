#pragma once

#include "host/report/text/page.h"
#include "host/result/result.h"

namespace nnlap {

// What only this scenario has to show.
void write_scenario_figures(Page& page, const Scenario& scenario, const Timing& timing);

}  // namespace nnlap
