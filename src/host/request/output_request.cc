#include "host/request/output_request.h"

#include "core/base/error.h"

namespace nnlap {

void refuse_idle_options(const OutputRequest& request, bool has_expected, bool has_given) {
  if ((request.absolute_tolerance || request.relative_tolerance) && !has_expected) {
    throw usage_error("{} applies to --expect, and nothing is expected",
                      request.absolute_tolerance ? "--atol" : "--rtol")
        .with_hint("--tolerance sets the limit of the check against a reference");
  }
  if (request.check_time && !has_given)
    throw usage_error("--check-time applies to the samples of --input, and none is given");
}

}  // namespace nnlap
