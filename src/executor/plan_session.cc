#include "executor/plan_session.h"

#include <algorithm>

#include "engine/table.h"
#include "executor/linear.h"

namespace nnlap {

PlanEngines::PlanEngines(const Plan& plan) {
  for (const Segment& segment : plan.segments) {
    if (find(segment.backend) == nullptr) {
      engines_.emplace_back(segment.backend, open_engine(segment.backend));
    }
  }
}

EngineIdentity PlanEngines::identity() const { return engines_.front().second->identity(); }

std::unique_ptr<Session> PlanEngines::load(const Plan& plan) const {
  std::vector<std::unique_ptr<Session>> sessions;
  sessions.reserve(plan.segments.size());
  for (const Segment& segment : plan.segments) {
    sessions.push_back(find(segment.backend)->load(segment));
  }
  const Segment& first = plan.segments.front();
  const Wiring straight = Wiring::straight(first.inputs.size(), first.outputs.size());
  if (sessions.size() == 1 && plan.wiring.inputs == straight.inputs &&
      plan.wiring.outputs == straight.outputs) {
    return std::move(sessions.front());
  }
  return make_linear_session(plan, std::move(sessions));
}

Engine* PlanEngines::find(const BackendSpec& spec) const {
  for (const auto& [known, engine] : engines_) {
    if (known == spec) return engine.get();
  }
  return nullptr;
}

}  // namespace nnlap
