#pragma once

#include <memory>
#include <vector>

#include "engine/session.h"

namespace nnlap {

// The engines that a plan needs, each loaded once. It must outlive the sessions that it makes.
class PlanEngines {
 public:
  explicit PlanEngines(const Plan& plan);

  // Of the first segment's engine.
  EngineIdentity identity() const;

  // A lone segment is the engine's own session, with nothing between. Several run one after
  // another, and a tensor that joins two is copied, within the time of the run.
  std::unique_ptr<Session> load(const Plan& plan) const;

 private:
  Engine* find(const BackendSpec& spec) const;

  std::vector<std::pair<BackendSpec, std::unique_ptr<Engine>>> engines_;
};

}  // namespace nnlap
