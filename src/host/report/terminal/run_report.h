#pragma once

#include <span>

#include "host/report/text/page.h"
#include "host/result/result.h"

namespace nnlap {

// One screen for one result, or a row each for several. Nothing if none was timed.
void write_results(Page& page, std::span<const Result> results);

// Every timed run, in the order taken.
void write_samples(Page& page, std::span<const Result> results);

}  // namespace nnlap
