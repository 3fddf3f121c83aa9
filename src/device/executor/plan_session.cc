#include "device/executor/plan_session.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "device/executor/buffers.h"
#include "device/executor/crew.h"
#include "device/executor/joined_profile.h"

namespace nnlap {
namespace {

class PlanSession final : public Session {
 public:
  PlanSession(Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus)
      : plan_(std::move(plan)), roster_(plan_, cpus), spans_(sessions.size()) {
    for (std::unique_ptr<Session>& session : sessions) stages_.push_back({std::move(session)});
    takers_.resize(plan_.wiring.inputs.size());
    for (std::size_t input = 0; input < takers_.size(); ++input)
      takers_[input] = {plan_.wiring.inputs[input]};
    for (const Fork& fork : plan_.wiring.forks) takers_[fork.input].push_back(fork.to);
  }

  void prepare(const InputShapes& shapes) override {
    // An inner input that is not fixed learns its shape from the first tensor that reaches it.
    std::vector<InputShapes> by_segment;
    for (const Segment& segment : plan_.segments) by_segment.emplace_back(segment.inputs.size());
    bool as_declared = !plan_.segments.front().shapes_change;
    for (std::size_t input = 0; input < shapes.size(); ++input) {
      for (const auto& [segment, index] : takers_[input]) {
        by_segment[segment][index] = shapes[input];
        as_declared &=
            !shapes[input] || shapes[input] == plan_.segments[segment].inputs[index].shape;
      }
    }
    for (Link& link : plan_.wiring.links) link.fixed &= as_declared;
    for (const std::size_t segment : roster_.order) prepare_segment(segment, by_segment[segment]);
    connect();
    if (roster_.lanes.size() > 1)
      crew_.emplace(roster_, [this](std::size_t segment) { run_segment(segment); });
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    for (const Port port : takers_[index]) session_of(port).set_input(port.index, tensor);
  }

  void run() override {
    if (timing_) run_start_ = now();
    if (crew_) {
      crew_->run();
    } else {
      for (const std::size_t segment : roster_.order) run_segment(segment);
    }
    if (!profiling_) return;
    std::vector<Nanoseconds>& starts = profiled_starts_.emplace_back();
    for (const Stage& stage : stages_) starts.push_back(stage.start - run_start_);
  }

  TensorView output(std::size_t index) override {
    const Port port = plan_.wiring.outputs[index];
    return session_of(port).output(port.index);
  }

  EffectiveSettings settings() override {
    EffectiveSettings whole;
    std::vector<int> threads(roster_.lanes.size());
    for (std::size_t segment = 0; segment < stages_.size(); ++segment) {
      EffectiveSettings& part = whole.segments.emplace_back(stages_[segment].session->settings());
      const Roster::Duty& duty = roster_.duties[segment];
      for (const auto& [index, tensor] : stages_[segment].copies)
        part.copied_inputs.push_back(index);
      part.cpus = duty.cpus;
      int& most = duty.alone ? whole.threads : threads[duty.lane];
      most = std::max(most, part.threads);
      add_to(whole, part);
    }
    whole.threads = std::max(whole.threads, std::reduce(threads.begin(), threads.end()));
    return whole;
  }

  void start_profile() override {
    timing_ = profiling_ = true;
    for (const Stage& stage : stages_) stage.session->start_profile();
  }

  KernelProfile finish_profile() override {
    std::vector<KernelProfile> parts;
    for (const Stage& stage : stages_) parts.push_back(stage.session->finish_profile());
    return join_profiles(std::move(parts), std::move(profiled_starts_));
  }

  std::vector<Legs*> legs() override {
    std::vector<Legs*> all;
    for (const Stage& stage : stages_) all.push_back(stage.session->legs().front());
    return all;
  }

  void time_segments(bool on) override { timing_ = on || profiling_; }

  std::span<const SegmentSpan> segment_spans() override {
    for (std::size_t segment = 0; segment < stages_.size(); ++segment) {
      const Roster::Duty& duty = roster_.duties[segment];
      SegmentSpan& span =
          spans_[segment] = {run_start_, stages_[segment].start, stages_[segment].end, duty.lane};
      for (std::size_t lane = 0; lane < roster_.lanes.size(); ++lane) {
        if (const std::size_t finished = duty.finished_before[lane]; finished > 0)
          span.ready = std::max(span.ready, stages_[roster_.lanes[lane].queue[finished - 1]].end);
      }
    }
    return spans_;
  }

 private:
  // Each on cache lines of its own, since lanes write to them side by side.
  struct alignas(128) Stage {
    std::unique_ptr<Session> session;
    std::vector<std::pair<std::size_t, const TensorView*>>
        copies;                                                // Into its inputs, before it runs.
    std::vector<std::pair<std::size_t, TensorView*>> fetches;  // Of its outputs, afterwards.
    std::vector<std::size_t> unproven;  // Outputs whose declared size no run has yet borne out.
    Nanoseconds start = 0;
    Nanoseconds end = 0;
  };

  Session& session_of(Port port) const { return *stages_[port.segment].session; }

  static void add_to(EffectiveSettings& whole, const EffectiveSettings& part) {
    whole.loads_in_prepare |= part.loads_in_prepare;
    if (part.float_type &&
        (!whole.float_type || epsilon_of(*part.float_type) > epsilon_of(*whole.float_type)))
      whole.float_type = part.float_type;
    if (!part.delegation) return;
    if (!whole.delegation) {
      whole.delegation = part.delegation;
      return;
    }
    Delegation& sum = *whole.delegation;
    const auto& [operators, delegated, partitions, delegate, causes, remedy] = *part.delegation;
    sum.operators += operators;
    sum.delegated += delegated;
    sum.partitions =
        sum.partitions && partitions ? std::optional(*sum.partitions + *partitions) : std::nullopt;

    sum.causes.insert(sum.causes.end(), causes.begin(), causes.end());
    if (sum.remedy.empty()) sum.remedy = remedy;
  }

  // An engine's own threads keep the CPUs of the thread that prepared it.
  void prepare_segment(std::size_t segment, const InputShapes& shapes) {
    const CpuSet& cpus = roster_.duties[segment].cpus;
    const auto prepare = [&] {
      in_segment(plan_, segment, [&] { stages_[segment].session->prepare(shapes); });
    };
    if (cpus.empty()) {
      prepare();
      return;
    }
    std::async(std::launch::async, [&] {
      pin_to(cpus);
      prepare();
    }).get();
  }

  void connect() {
    const auto& memory = buffers_.emplace(plan_, roster_).memory();
    std::map<Port, std::span<std::byte>> shared;
    for (const auto& [port, bytes] : memory) {
      stages_[port.segment].unproven.push_back(port.index);
      if (!session_of(port).bind_output(port.index, bytes)) continue;
      const TensorSpec& spec = plan_.segments[port.segment].outputs[port.index];
      views_[port] = {spec.type, *spec.shape, shared[port] = bytes};
    }
    for (const auto& [from, to, fixed] : plan_.wiring.links) {
      if (shared.contains(from) && session_of(to).bind_input(to.index, shared[from])) continue;
      const auto [view, added] = views_.try_emplace(from);
      if (added) stages_[from.segment].fetches.emplace_back(from.index, &view->second);
      stages_[to.segment].copies.emplace_back(to.index, &view->second);
    }
  }

  void run_segment(std::size_t segment) {
    Stage& stage = stages_[segment];
    // Cores of another kind would change the time. Among like ones it is enough to begin in place.
    const CpuSet& cpus = roster_.duties[segment].cpus;
    std::optional<PinScope> held;
    if (!plan_.segments[segment].backend.cpus.empty()) held.emplace(cpus);
    if (!cpus.empty() && !std::ranges::binary_search(cpus, sched_getcpu())) move_to(cpus);
    in_segment(plan_, segment, [&] {
      for (const auto& [index, tensor] : stage.copies) stage.session->set_input(index, *tensor);
      if (timing_) stage.start = now();
      stage.session->run();
      if (timing_) stage.end = now();
      for (const auto& [index, tensor] : stage.fetches) *tensor = stage.session->output(index);
      for (; !stage.unproven.empty(); stage.unproven.pop_back())
        prove({segment, stage.unproven.back()});
    });
  }

  void prove(Port port) const {
    const TensorSpec& spec = plan_.segments[port.segment].outputs[port.index];
    const TensorView actual = session_of(port).output(port.index);
    // Engines differ on whether a lone number has a rank.
    if (actual.type == spec.type &&
        (actual.shape == spec.shape || (actual.count() == 1 && element_count(*spec.shape) == 1)))
      return;
    throw engine_error("it made '{}' as {} {}, where the next segment expects {} {}", spec.name,
                       name_of(actual.type), format_shape(actual.shape), name_of(spec.type),
                       spec.shape_text())
        .with_hint("cut the model elsewhere");
  }

  Plan plan_;
  Roster roster_;
  std::optional<SharedBuffers> buffers_;  // Declared before the sessions, which use its memory.
  std::vector<Stage> stages_;
  std::vector<std::vector<Port>> takers_;  // By input.
  std::map<Port, TensorView> views_;       // By the output that makes it.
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
