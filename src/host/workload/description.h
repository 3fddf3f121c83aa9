#pragma once

#include "host/result/result.h"
#include "host/workload/iree_compiler.h"

namespace nnlap {

// What is known of a candidate before any of it runs: what it is, and the choices that were made
// for the user on the way. It is filled in step by step, so that a failure can still be reported.
struct Description {
  std::string label;
  ModelRecord model;
  Scenario scenario;
  std::uint64_t seed = 0;
  bool reshaped = false;
  DeviceInfo device;
  std::size_t sample_count = 0;
  std::vector<TensorRecord> inputs;
  BackendSpec backend;             // Its engine is kPlanEngine if there is a plan.
  std::string in_place_of;         // The default backend, if it refuses the model.
  std::optional<PlanRecord> plan;  // Without what only a run can tell.
  std::optional<Compilation> compilation;
  std::optional<Drawing> drawing;
  Notices notices;

  Placement placement() const { return plan ? plan->placement : Placement::whole(backend); }

  // `backend`, unless that stands for a plan of one segment.
  const BackendSpec& sole_backend() const {
    return plan && plan->placement.is_whole() ? plan->placement.segments.front().backend : backend;
  }
};

}  // namespace nnlap
