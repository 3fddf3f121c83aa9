#include "host/workload/requested_shapes.h"

namespace nnlap {
namespace {

void adopt_planned_shapes(const PlanSubject& subject, const Ports& inputs, ShapeSetting& setting) {
  if (!setting.shapes.empty() || !setting.dimensions.empty() ||
      subject.inputs.size() != inputs.size())
    return;
  for (std::size_t i = 0; i < subject.inputs.size(); ++i) {
    if (inputs.specs[i].shape != subject.inputs[i].second)
      setting.shapes[i] = subject.inputs[i].second;
  }
}

}  // namespace

RequestedShapes resolve_shapes(const RunRequest& request, const Ports& inputs,
                               std::string_view model_hash, std::string_view signature) {
  const ModelRequest& model = request.model;
  const bool two_stages = !request.later_shapes.empty();
  RequestedShapes shapes{
      expand_sweeps(two_stages ? request.later_shapes : model.shapes, model.dimensions, inputs)};
  if (!request.placing.plans.empty() && request.inputs.values.empty()) {
    const PlanSubject& subject = request.placing.plans.front().file.subject;
    if (subject.hash == model_hash && subject.signature == signature)
      adopt_planned_shapes(subject, inputs, shapes.settings.front());
  }
  if (request.reshape) shapes.reshape_from.emplace(inputs.size());
  if (!two_stages) return shapes;

  const auto earlier = expand_sweeps(model.shapes, {}, inputs);
  if (earlier.size() > 1)
    throw usage_error("with --reshape SHAPE, list the shapes there and not in --shape");
  for (const auto& [input, shape] : earlier.front().shapes) {
    shapes.reshape_from->at(input) = shape;
    for (ShapeSetting& setting : shapes.settings) setting.shapes.emplace(input, shape);
  }
  return shapes;
}

}  // namespace nnlap
