#include "host/request/output_request.h"

#include "core/base/error.h"

namespace nnlap {
namespace {

const char* first_flag_of(const AccuracyRequest& request) {
  if (request.labels) return "--labels";
  if (request.max_drop) return "--max-drop";
  return request.min_cosine ? "--min-cosine" : "--score";
}

}  // namespace

void refuse_idle_options(const OutputRequest& request, bool has_expected, bool has_given) {
  if ((request.absolute_tolerance || request.relative_tolerance) && !has_expected) {
    throw usage_error("{} applies to --expect, and nothing is expected",
                      request.absolute_tolerance ? "--atol" : "--rtol")
        .with_hint("--tolerance sets the limit of the check against a reference");
  }
  if (request.accuracy.is_asked() && !has_given) {
    throw usage_error("{} applies to the samples of --input, and none is given",
                      first_flag_of(request.accuracy))
        .with_hint("generated inputs say nothing of accuracy; give real ones, as in -i @images/");
  }
  if (request.check_time && !has_given)
    throw usage_error("--check-time applies to the samples of --input, and none is given");
}

}  // namespace nnlap
