#include "host/measure/candidate.h"

#include "host/workload/setup.h"

namespace nnlap {

Candidate make_candidate(const Setup& setup, std::string label, Plan plan, const Scenario& scenario,
                         std::uint64_t seed) {
  const InputSet& inputs = setup.inputs;
  // Generated samples are in no order already, and those of a model that keeps state are a stream.
  const bool shuffles =
      inputs.given_samples > 1 && inputs.feeds.empty() && !setup.behaviour.stateful;
  return {.label = std::move(label),
          .runner = setup.runner,
          .open =
              [&setup](const Candidate& self) {
                return setup.open(self.plan, self.label, self.streams());
              },
          .plan = std::move(plan),
          .scenario = scenario,
          .order = {inputs.feeds.empty() ? inputs.samples.size() : 1, inputs.steps,
                    shuffles ? std::optional(seed) : std::nullopt, inputs.grows},
          .float_type = setup.behaviour.float_type};
}

}  // namespace nnlap
