#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

enum class TuningRows : std::uint8_t { kThoseThatMatter, kAll };

// What `nnlap tune` tried, what it chose, and what it wrote.
void write_tuning(Page& page, const Findings& findings,
                  TuningRows rows = TuningRows::kThoseThatMatter);

}  // namespace nnlap
