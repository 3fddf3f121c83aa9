#include "device/engine/litert/api.h"

#include "core/base/error.h"

namespace nnlap::litert {

void check(Status status, const char* action) {
  constexpr Status kAllocationFailure = 2;
  if (status == 0) return;
  if (status == kAllocationFailure)
    throw engine_error("LiteRT ran out of memory trying to {}", action);
  throw engine_error("LiteRT could not {} (status {})", action, status);
}

}  // namespace nnlap::litert
