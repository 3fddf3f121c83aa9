#pragma once

#include "host/report/text/lead.h"

namespace nnlap {

// As advise() does, for findings of which some result has generated.
Lead advise_on_generations(const Findings& findings, const Findings& brief);

}  // namespace nnlap
