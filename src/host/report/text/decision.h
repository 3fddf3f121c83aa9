#pragma once

#include "host/report/text/lead.h"

namespace nnlap {

// What one command's findings tell their reader to do, and why, without cautions. The advice has a
// label of `findings`, so that it stands alone. The reasons have those of `brief`, which holds the
// same results.
Lead advise(const Findings& findings, const Findings& brief);

}  // namespace nnlap
