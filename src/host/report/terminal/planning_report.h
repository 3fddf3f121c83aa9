#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

namespace nnlap {

// The proposed splits against the single backends, what won and why. `saved_to` may be empty.
void write_planning(Page& page, const Findings& findings, const std::string& saved_to);

}  // namespace nnlap
