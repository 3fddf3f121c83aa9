#include "host/workload/setup.h"

#include "host/workload/subject.h"

namespace nnlap {

Setup::Setup(Runner& on, const Workload& subject, const Interface& edges, InputSet samples,
             const std::optional<InputShapes>& reshape_from)
    : runner(&on),
      workload(&subject),
      interface(&edges),
      inputs(std::move(samples)),
      shared_inputs(inputs),
      shapes_change(reshape_from || inputs.shapes_vary()) {
  const std::vector<Shape> first = inputs.first_shapes();
  prepared_shapes = reshape_from.value_or(InputShapes(first.begin(), first.end()));
  behaviour = behaviour_of(subject, first);
}

LiveSession Setup::open(Plan plan, std::string label, int streams) const {
  for (Segment& segment : plan.segments) segment.shapes_change = shapes_change;
  return {Worker(*runner, std::move(label)),
          {std::move(plan), prepared_shapes, streams},
          shared_inputs};
}

}  // namespace nnlap
