#pragma once

#include "core/system/cpu_set.h"
#include "device/engine/session.h"

namespace nnlap {

// The engines that a plan needs, each loaded once. It must outlive the sessions that it makes.
class PlanEngines {
 public:
  explicit PlanEngines(Plan plan);

  // By segment.
  std::vector<EngineIdentity> identities() const;

  // A lone segment is the engine's own session, with nothing between. The parallel executor shares
  // out `cpus` among its workers.
  std::unique_ptr<Session> load(const CpuSet& cpus) const;

 private:
  Engine* find(const BackendSpec& spec) const;

  Plan plan_;
  std::vector<std::pair<BackendSpec, std::unique_ptr<Engine>>> engines_;
};

}  // namespace nnlap
