#include "host/candidates/compared_models.h"

#include <algorithm>

#include "host/inputs/counterparts.h"

namespace nnlap {
namespace {

bool is_signature_anothers(const ComparisonRequest& comparison, const std::string& path) {
  const std::string& signature = comparison.common.model.signature;
  const auto has_it = [&](const std::string& model) {
    return peek_at_workload(model, signature).has_value();
  };
  if (signature.empty() || comparison.models.size() == 1 || has_it(path)) return false;
  const std::optional<Workload> own = peek_at_workload(path, "");
  return own && own->parts.front().model.signatures.size() == 1 &&
         std::ranges::any_of(comparison.models, has_it);
}

bool is_sized(const ComparedModel& model) {
  const RunRequest& request = model.model.request();
  return !request.model.shapes.empty() || !request.model.dimensions.empty() ||
         !request.inputs.values.empty() || !request.inputs.feeds.empty() ||
         !request.outputs.expected.empty() ||
         std::ranges::all_of(model.model.interface().inputs, &TensorSpec::has_fixed_shape);
}

}  // namespace

ComparedModel open_among_others(Runner& runner, const ComparisonRequest& comparison,
                                const std::string& path,
                                const std::optional<BackendSpec>& backend) {
  RunRequest request = comparison.common;
  ModelRequest& model = request.model;
  model.path = path;
  if (is_signature_anothers(comparison, path)) model.signature.clear();
  try {
    return {OpenModel(runner, request, backend)};
  } catch (const Error& error) {
    if (comparison.models.size() == 1 || error.fault() != Fault::kUsage ||
        (model.shapes.empty() && model.dimensions.empty()))
      throw;
    model.shapes.clear();
    model.dimensions.clear();
    return {.model = OpenModel(runner, request, backend),
            .shape_refusal = error.with_context(path)};
  }
}

void refuse_shape_sweep(const OpenModel& model) {
  if (model.settings().size() > 1) {
    throw usage_error("this command takes one shape for each input, not a list")
        .with_hint("`nnlap run` sweeps shapes");
  }
}

ComparedModel& source_of_inputs(std::deque<ComparedModel>& models) {
  const auto first =
      std::ranges::find_if(models, [](const ComparedModel& model) { return !model.shape_refusal; });
  if (first == models.end()) return models.front();
  const auto sized = std::find_if(first, models.end(), [&](const ComparedModel& model) {
    return is_sized(model) &&
           find_counterparts(first->model.interface().inputs, model.model.interface().inputs);
  });
  return sized != models.end() ? *sized : *first;
}

}  // namespace nnlap
