#pragma once

#include "host/measure/testbed.h"
#include "host/request/request.h"

namespace nnlap {

// Waits for a hot device to cool, within the limit. Returns what the user should hear of it.
Notices cool_down(Testbed& testbed, Clock& clock, const Cooling& cooling, Observer& observer);

}  // namespace nnlap
