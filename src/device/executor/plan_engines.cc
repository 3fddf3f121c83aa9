#include "device/executor/plan_engines.h"

#include "core/model/read.h"
#include "device/engine/cut_folder.h"
#include "device/engine/decoder.h"
#include "device/engine/table.h"
#include "device/executor/plan_session.h"
#include "device/executor/segment_sessions.h"

namespace nnlap {

PlanEngines::PlanEngines(Plan plan) : plan_(std::move(plan)) {
  for (std::size_t i = 0; i < plan_.segments.size(); ++i) {
    Segment& segment = plan_.segments[i];
    segment.has_neighbours = plan_.segments.size() > 1;
    if (find(segment.backend) != nullptr) continue;
    in_segment(plan_, i,
               [&] { engines_.emplace_back(segment.backend, open_engine(segment.backend)); });
  }
}

std::vector<EngineIdentity> PlanEngines::identities() const {
  std::map<const Engine*, EngineIdentity> known;
  for (const auto& [spec, engine] : engines_) known[engine.get()] = engine->identity();
  std::vector<EngineIdentity> identities;
  for (const Segment& segment : plan_.segments) identities.push_back(known[find(segment.backend)]);
  return identities;
}

std::vector<std::unique_ptr<Session>> PlanEngines::load_segments(const CpuSet& cpus) const {
  std::optional<Model> model;
  CutFolder folder_of_all_cuts;
  std::vector<std::unique_ptr<Session>> sessions;
  for (Segment segment : plan_.segments) {
    segment.fills_device =
        segment.has_neighbours && segment.backend.thread_count() == std::ssize(cpus) &&
        cpus == allowed_cpus() &&
        (!has_lanes(plan_.executor) || (plan_.executor == Executor::kParallel && segment.alone));
    if (segment.cut && (!model || model->file.path() != segment.path))
      model = read_model(segment.path);
    Engine& engine = *find(segment.backend);
    in_segment(plan_, sessions.size(), [&] {
      sessions.push_back(segment.cut ? engine.load_cut(segment, *model) : engine.load(segment));
    });
  }
  return sessions;
}

std::vector<std::unique_ptr<PipelineSlot>> PlanEngines::load_pipeline(const CpuSet& cpus,
                                                                      std::size_t slots) const {
  return make_pipeline(plan_, load_segments(cpus), cpus, slots);
}

std::unique_ptr<Session> PlanEngines::load(const CpuSet& cpus) const {
  std::vector<std::unique_ptr<Session>> sessions = load_segments(cpus);
  const Segment& first = plan_.segments.front();
  const Wiring straight = Wiring::straight(first.inputs.size(), first.outputs.size());
  const bool is_in_place =
      first.backend.cpus.empty() || select_cpus(first.backend.cpus) == allowed_cpus();
  if (sessions.size() == 1 && is_in_place && plan_.wiring.inputs == straight.inputs &&
      plan_.wiring.outputs == straight.outputs)
    return std::move(sessions.front());
  return make_plan_session(plan_, std::move(sessions), cpus);
}

std::unique_ptr<Decoder> PlanEngines::load_decoder(const Model& model) const {
  const Segment& segment = plan_.segments.front();
  return find(segment.backend)->load_decoder(segment, model);
}

Engine* PlanEngines::find(const BackendSpec& spec) const {
  for (const auto& [known, engine] : engines_) {
    if (known == spec) return engine.get();
  }
  return nullptr;
}

}  // namespace nnlap
