#pragma once

#include "core/system/cpu_set.h"
#include "device/executor/pipeline.h"

// The executor module turns a Plan into one Session, so that the timed loop and libnnlap run a
// split model as they run a whole one.
//
// Construct PlanEngines from the plan, and call `load` for each session. For several segments,
// plan_session.h joins the engines' sessions, and roster.h says where and when each segment runs.
// A pipeline (pipeline.h) is loaded once, and has a Session for each input in flight.
namespace nnlap {

// The engines that a plan needs, each loaded once. This object must outlive its sessions.
class PlanEngines {
 public:
  explicit PlanEngines(Plan plan);

  // By segment.
  std::vector<EngineIdentity> identities() const;

  // A lone segment is the engine's own session, with nothing between. The parallel executor shares
  // out `cpus` among its lanes.
  std::unique_ptr<Session> load(const CpuSet& cpus) const;

  bool is_pipeline() const { return plan_.executor == Executor::kPipeline; }
  std::vector<std::unique_ptr<PipelineSlot>> load_pipeline(const CpuSet& cpus,
                                                           std::size_t slots) const;

  // For a plan of one segment, whose file is `model`.
  std::unique_ptr<Decoder> load_decoder(const Model& model) const;

 private:
  std::vector<std::unique_ptr<Session>> load_segments(const CpuSet& cpus) const;
  Engine* find(const BackendSpec& spec) const;

  Plan plan_;
  std::vector<std::pair<BackendSpec, std::unique_ptr<Engine>>> engines_;
};

}  // namespace nnlap
