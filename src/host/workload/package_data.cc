#include "host/workload/package_data.h"

namespace nnlap {

void use_package_data(const Manifest& package, RunRequest& request) {
  const bool untouched = request.inputs.values.empty() && request.inputs.feeds.empty() &&
                         request.model.shapes.empty() && request.model.dimensions.empty() &&
                         request.later_shapes.empty() && request.model.signature.empty();
  if (!untouched || !package.test_inputs) return;
  request.inputs.values = {TensorRequest::to_any(*package.test_inputs)};
  if (package.test_outputs && request.outputs.expected.empty() && request.outputs.check) {
    request.outputs.expected = {TensorRequest::to_any(*package.test_outputs)};
  }
}

}  // namespace nnlap
