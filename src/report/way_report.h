#pragma once

#include "report/page.h"
#include "result/result.h"

namespace nnlap {

// "at 30 runs a second", or nothing for the plain way.
std::string describe(const Way& way);

// What only this way of running has to show.
void write_way_figures(Page& page, const Way& way, const Timing& timing);

}  // namespace nnlap
