#include "device/executor/plan_session.h"

#include <algorithm>

#include "device/executor/buffers.h"
#include "device/executor/crew.h"
#include "device/executor/segment_sessions.h"

namespace nnlap {
namespace {

class PlanSession final : public Session {
 public:
  PlanSession(Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus)
      : sessions_(std::move(plan), std::move(sessions), cpus),
        steps_(sessions_.size()),
        spans_(sessions_.size()) {}

  void prepare(const InputShapes& shapes) override {
    sessions_.prepare(shapes);
    connect();
    if (roster().lanes.size() > 1)
      crew_.emplace(roster(), [this](std::size_t segment) { run_segment(segment); });
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    for (const Port port : sessions_.takers_of(index))
      sessions_[port.segment].set_input(port.index, tensor);
  }

  void run() override {
    if (timing_) run_start_ = now();
    if (crew_) {
      crew_->run();
    } else {
      for (const std::size_t segment : roster().order) run_segment(segment);
    }
    if (!profiling_) return;
    std::vector<Nanoseconds>& starts = profiled_starts_.emplace_back();
    for (const Step& step : steps_) starts.push_back(step.start - run_start_);
  }

  TensorView output(std::size_t index) override {
    const Port port = plan().wiring.outputs[index];
    return sessions_[port.segment].output(port.index);
  }

  EffectiveSettings settings() override {
    EffectiveSettings whole = sessions_.settings();
    for (std::size_t segment = 0; segment < steps_.size(); ++segment) {
      for (const auto& [index, tensor] : steps_[segment].copies)
        whole.segments[segment].copied_inputs.push_back(index);
    }
    return whole;
  }

  void start_profile() override {
    timing_ = profiling_ = true;
    sessions_.start_profile();
  }

  KernelProfile finish_profile() override {
    return sessions_.finish_profile(std::move(profiled_starts_));
  }

  std::vector<Legs*> legs() override { return sessions_.legs(); }

  void time_segments(bool on) override { timing_ = on || profiling_; }

  std::span<const SegmentSpan> segment_spans() override {
    for (std::size_t segment = 0; segment < steps_.size(); ++segment) {
      const Roster::Duty& duty = roster().duties[segment];
      SegmentSpan& span =
          spans_[segment] = {run_start_, steps_[segment].start, steps_[segment].end, duty.lane};
      for (std::size_t lane = 0; lane < roster().lanes.size(); ++lane) {
        if (const std::size_t finished = duty.finished_before[lane]; finished > 0)
          span.ready = std::max(span.ready, steps_[roster().lanes[lane].queue[finished - 1]].end);
      }
    }
    return spans_;
  }

 private:
  // What a run does for one segment. Each is on cache lines of its own, since lanes write to them
  // side by side.
  struct alignas(128) Step {
    std::vector<std::pair<std::size_t, const TensorView*>>
        copies;                                                // Into its inputs, before it runs.
    std::vector<std::pair<std::size_t, TensorView*>> fetches;  // Of its outputs, afterwards.
    std::vector<std::size_t> unproven;  // Outputs whose declared size no run has yet borne out.
    Nanoseconds start = 0;
    Nanoseconds end = 0;
  };

  const Plan& plan() const { return sessions_.plan(); }
  const Roster& roster() const { return sessions_.roster(); }

  void connect() {
    const auto& memory = buffers_.emplace(plan(), roster()).memory();
    std::map<Port, std::span<std::byte>> shared;
    for (const auto& [port, bytes] : memory) {
      steps_[port.segment].unproven.push_back(port.index);
      if (!sessions_[port.segment].bind_output(port.index, bytes)) continue;
      const TensorSpec& spec = plan().segments[port.segment].outputs[port.index];
      views_[port] = {spec.type, *spec.shape, shared[port] = bytes};
    }
    for (const auto& [from, to, fixed] : plan().wiring.links) {
      if (shared.contains(from) && sessions_[to.segment].bind_input(to.index, shared[from]))
        continue;
      const auto [view, added] = views_.try_emplace(from);
      if (added) steps_[from.segment].fetches.emplace_back(from.index, &view->second);
      steps_[to.segment].copies.emplace_back(to.index, &view->second);
    }
  }

  void run_segment(std::size_t segment) {
    Step& step = steps_[segment];
    Session& session = sessions_[segment];
    const auto held = sessions_.go_to(segment);
    in_segment(plan(), segment, [&] {
      for (const auto& [index, tensor] : step.copies) session.set_input(index, *tensor);
      if (timing_) step.start = now();
      session.run();
      if (timing_) step.end = now();
      for (const auto& [index, tensor] : step.fetches) *tensor = session.output(index);
      for (; !step.unproven.empty(); step.unproven.pop_back())
        sessions_.require_as_declared({segment, step.unproven.back()});
    });
  }

  std::optional<SharedBuffers> buffers_;  // Declared before the sessions, which use its memory.
  SegmentSessions sessions_;
  std::vector<Step> steps_;           // By segment.
  std::map<Port, TensorView> views_;  // By the output that makes it.
  std::vector<SegmentSpan> spans_;
  std::vector<std::vector<Nanoseconds>> profiled_starts_;
  Nanoseconds run_start_ = 0;
  bool timing_ = false;
  bool profiling_ = false;
  std::optional<Crew> crew_;  // Declared last, so that its threads end before the sessions do.
};

}  // namespace

std::unique_ptr<Session> make_plan_session(Plan plan,
                                           std::vector<std::unique_ptr<Session>> sessions,
                                           const CpuSet& cpus) {
  return std::make_unique<PlanSession>(std::move(plan), std::move(sessions), cpus);
}

}  // namespace nnlap
