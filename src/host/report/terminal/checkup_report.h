#pragma once

#include "host/report/text/page.h"
#include "host/result/checkup.h"

namespace nnlap {

// With `every_sensor`, also each sensor's reading. A phone may have a hundred.
void write_checkup(Page& page, const Checkup& checkup, bool every_sensor);

}  // namespace nnlap
