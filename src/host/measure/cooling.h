#pragma once

#include "host/request/request.h"

namespace nnlap {

// Waits for a hot device to cool, within the request's limit, and says so. Call before timing. It
// does not wait again if `notices` says that it did not cool.
void cool_down(Runner& runner, const RunRequest& request, Notices& notices);

}  // namespace nnlap
