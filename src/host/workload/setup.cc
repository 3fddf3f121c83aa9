#include "host/workload/setup.h"

#include <algorithm>
#include <memory>

#include "core/base/error.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

// A worker is prepared for the one shape of the samples that are held, but the rest of the dataset
// may have others. Those go to a second worker, which the first such sample starts.
class ShapeRouter {
 public:
  ShapeRouter(const Setup& setup, protocol::Open plan, std::string label)
      : runner_(setup.runner),
        label_(std::move(label)),
        plan_(std::move(plan)),
        inputs_(setup.shared_inputs.message()),
        shapes_(setup.inputs.first_shapes()),
        usual_(*runner_, label_) {
    for (Segment& segment : plan_.plan.segments) segment.shapes_change = true;
  }

  protocol::Message exchange(protocol::Message request) {
    const auto* const run = std::get_if<protocol::RunOnce>(&request);
    if (run == nullptr || std::ranges::equal(run->inputs, shapes_, {}, &TensorLocation::shape))
      return usual_.exchange(std::move(request));
    try {
      if (!flexible_) {
        flexible_.emplace(*runner_, label_);
        flexible_->exchange(plan_);
        flexible_->exchange(inputs_);
      }
      return flexible_->exchange(std::move(request));
    } catch (const Error& error) {
      flexible_.reset();
      throw error.with_context("its shapes are not those of the samples that are timed")
          .with_hint("give samples of one shape, or use a backend that takes changing shapes");
    }
  }

 private:
  Runner* runner_;
  std::string label_;
  protocol::Open plan_;
  protocol::SetInputs inputs_;
  std::vector<Shape> shapes_;
  Worker usual_;
  std::optional<Worker> flexible_;
};

}  // namespace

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
  const protocol::Open open{std::move(plan), prepared_shapes, streams};
  if (shapes_change || !inputs.dataset || inputs.dataset->size() <= inputs.samples.size())
    return {Worker(*runner, std::move(label)), open, shared_inputs};
  return {std::bind_front(&ShapeRouter::exchange,
                          std::make_shared<ShapeRouter>(*this, open, std::move(label))),
          open, shared_inputs.message()};
}

}  // namespace nnlap
