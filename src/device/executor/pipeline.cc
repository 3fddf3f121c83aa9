#include "device/executor/pipeline.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "device/executor/segment_sessions.h"

namespace nnlap {
namespace {

// What a slot holds. While it is in flight, only the lanes touch it.
struct Cargo {
  std::vector<std::optional<Tensor>> tensors;  // The model's inputs, and then what segments make.
  std::vector<SegmentSpan> spans;
  std::uint64_t number = 0;  // In the order of submission.
  Nanoseconds submitted = 0;
  std::size_t segments_left = 0;
  std::condition_variable arrived;

  void put(std::size_t place, const TensorView& tensor) {
    if (tensors[place]) {
      tensors[place]->assign(tensor);
    } else {
      tensors[place].emplace(tensor);
    }
  }
};

class Pipeline {
 public:
  Pipeline(Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus,
           std::size_t slots)
      : sessions_(std::move(plan), std::move(sessions), cpus),
        stages_(sessions_.size()),
        cargoes_(slots),
        in_flight_(slots),
        has_work_(sessions_.roster().lanes.size()) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  ~Pipeline() {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    for (std::condition_variable& lane : has_work_) lane.notify_one();
  }

  const SegmentSessions& sessions() const { return sessions_; }
  Cargo& cargo(std::size_t slot) { return cargoes_[slot]; }
  std::size_t place_of(Port source) const { return places_.at(source); }

  void prepare(const InputShapes& shapes) {
    if (!threads_.empty()) return;
    sessions_.prepare(shapes);
    // An engine may finish its preparing as it is first called, which must not be in a run.
    for (std::size_t segment = 0; segment < stages_.size(); ++segment)
      sessions_[segment].keep_cpus(false);
    route();
    for (std::size_t lane = 0; lane < has_work_.size(); ++lane)
      threads_.emplace_back([this, lane] { serve(lane); });
  }

  void submit(Cargo& cargo) {
    cargo.submitted = now();
    cargo.segments_left = stages_.size();
    const std::scoped_lock lock(mutex_);
    cargo.number = submitted_++;
    in_flight_[cargo.number % in_flight_.size()] = &cargo;
    for (const std::size_t lane : first_lanes_) has_work_[lane].notify_one();
  }

  void await(Cargo& cargo) {
    std::unique_lock lock(mutex_);
    cargo.arrived.wait(lock, [&] { return cargo.segments_left == 0; });
    if (failure_ && cargo.number >= first_spoiled_) std::rethrow_exception(failure_);
  }

 private:
  struct Stage {
    std::vector<std::pair<std::size_t, std::size_t>> takes;  // A port, and its place in a cargo.
    std::vector<std::pair<std::size_t, std::size_t>> gives;
    std::vector<std::size_t> unproven;  // Outputs whose declared size no run has yet borne out.
    std::vector<std::size_t> producers;
    std::vector<std::size_t> next_lanes;
    std::uint64_t finished = 0;  // Inputs.
  };

  void route() {
    const Wiring& wiring = sessions_.plan().wiring;
    const std::vector<Roster::Duty>& duties = sessions_.roster().duties;
    for (std::size_t input = 0; input < wiring.inputs.size(); ++input) {
      for (const Port port : sessions_.takers_of(input))
        stages_[port.segment].takes.emplace_back(port.index, input);
    }
    const auto keep = [&](Port source) {
      const auto [entry, added] = places_.emplace(source, wiring.inputs.size() + places_.size());
      if (added) stages_[source.segment].gives.emplace_back(source.index, entry->second);
      return entry->second;
    };
    std::ranges::for_each(wiring.outputs, keep);
    for (const auto& [from, to, fixed] : wiring.links) {
      stages_[to.segment].takes.emplace_back(to.index, keep(from));
      stages_[to.segment].producers.push_back(from.segment);
      stages_[from.segment].next_lanes.push_back(duties[to.segment].lane);
      if (fixed) stages_[from.segment].unproven.push_back(from.index);
    }
    for (std::size_t segment = 0; segment < stages_.size(); ++segment) {
      if (stages_[segment].producers.empty()) first_lanes_.push_back(duties[segment].lane);
    }
    for (Cargo& cargo : cargoes_) {
      cargo.tensors.resize(wiring.inputs.size() + places_.size());
      cargo.spans.resize(stages_.size());
    }
  }

  // Of those that can begin, the segment whose next input is the oldest.
  std::optional<std::size_t> next_segment(std::size_t lane) const {
    std::optional<std::size_t> next;
    for (const std::size_t segment : sessions_.roster().lanes[lane].queue) {
      const std::uint64_t due = stages_[segment].finished;
      const auto has_made_it = [&](std::size_t other) { return stages_[other].finished > due; };
      if (due < (next ? stages_[*next].finished : submitted_) &&
          std::ranges::all_of(stages_[segment].producers, has_made_it))
        next = segment;
    }
    return next;
  }

  void serve(std::size_t lane) {
    if (const CpuSet& own = sessions_.roster().lanes[lane].cpus; !own.empty())
      std::ignore = try_to_pin(own);
    std::unique_lock lock(mutex_);
    while (!closing_) {
      const std::optional<std::size_t> segment = next_segment(lane);
      if (!segment) {
        has_work_[lane].wait(lock);
        continue;
      }
      Stage& stage = stages_[*segment];
      Cargo& cargo = *in_flight_[stage.finished % in_flight_.size()];
      if (!failure_ || cargo.number < first_spoiled_) {
        lock.unlock();
        const std::exception_ptr failure = try_segment(*segment, cargo);
        lock.lock();
        if (failure && (!failure_ || cargo.number < first_spoiled_)) {
          failure_ = failure;
          first_spoiled_ = cargo.number;
        }
      }
      ++stage.finished;
      for (const std::size_t other : stage.next_lanes) has_work_[other].notify_one();
      if (--cargo.segments_left == 0) cargo.arrived.notify_one();
    }
  }

  std::exception_ptr try_segment(std::size_t segment, Cargo& cargo) {
    try {
      in_segment(sessions_.plan(), segment, [&] { run_segment(segment, cargo); });
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  void run_segment(std::size_t segment, Cargo& cargo) {
    Stage& stage = stages_[segment];
    Session& session = sessions_[segment];
    const auto held = sessions_.go_to(segment);
    SegmentSpan& span = cargo.spans[segment];
    span = {.ready = now(), .lane = sessions_.roster().duties[segment].lane};
    for (const auto& [index, place] : stage.takes)
      session.set_input(index, cargo.tensors[place].value().view());
    span.start = now();
    session.run();
    span.end = now();
    for (; !stage.unproven.empty(); stage.unproven.pop_back())
      sessions_.require_as_declared({segment, stage.unproven.back()});
    for (const auto& [index, place] : stage.gives) cargo.put(place, session.output(index));
  }

  SegmentSessions sessions_;
  std::vector<Stage> stages_;           // By segment.
  std::map<Port, std::size_t> places_;  // In a cargo, by the output that fills each.
  std::vector<std::size_t> first_lanes_;
  std::vector<Cargo> cargoes_;

  std::mutex mutex_;  // For all below, and for how far each stage and each cargo has come.
  std::vector<Cargo*> in_flight_;                  // By number, round and round.
  std::vector<std::condition_variable> has_work_;  // By lane.
  std::uint64_t submitted_ = 0;
  std::exception_ptr failure_;
  std::uint64_t first_spoiled_ = 0;  // Earlier inputs still finish.
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Declared last, so that they end before the sessions do.
};

class Slot final : public PipelineSlot {
 public:
  Slot(std::shared_ptr<Pipeline> pipeline, std::size_t index)
      : pipeline_(std::move(pipeline)), cargo_(&pipeline_->cargo(index)) {}

  void prepare(const InputShapes& shapes) override { pipeline_->prepare(shapes); }
  void set_input(std::size_t index, const TensorView& tensor) override {
    cargo_->put(index, tensor);
  }
  void submit() override { pipeline_->submit(*cargo_); }
  std::uint64_t number() const override { return cargo_->number; }

  void await() override {
    pipeline_->await(*cargo_);
    if (!profiled_starts_) return;
    std::vector<Nanoseconds>& starts = profiled_starts_->emplace_back();
    for (const SegmentSpan& span : cargo_->spans) starts.push_back(span.start - cargo_->submitted);
  }

  TensorView output(std::size_t index) override {
    return cargo_->tensors[pipeline_->place_of(sessions().plan().wiring.outputs[index])]->view();
  }

  EffectiveSettings settings() override {
    EffectiveSettings whole = sessions().settings();
    for (const Link& link : sessions().plan().wiring.links)
      whole.segments[link.to.segment].copied_inputs.push_back(link.to.index);
    return whole;
  }

  void start_profile() override {
    profiled_starts_.emplace();
    sessions().start_profile();
  }
  KernelProfile finish_profile() override {
    return sessions().finish_profile(*std::move(profiled_starts_));
  }

  std::span<const SegmentSpan> segment_spans() override { return cargo_->spans; }
  std::vector<Legs*> legs() override { return sessions().legs(); }

 private:
  const SegmentSessions& sessions() const { return pipeline_->sessions(); }

  std::shared_ptr<Pipeline> pipeline_;
  Cargo* cargo_;
  std::optional<std::vector<std::vector<Nanoseconds>>> profiled_starts_;
};

}  // namespace

std::vector<std::unique_ptr<PipelineSlot>> make_pipeline(
    Plan plan, std::vector<std::unique_ptr<Session>> sessions, const CpuSet& cpus,
    std::size_t slots) {
  const auto pipeline =
      std::make_shared<Pipeline>(std::move(plan), std::move(sessions), cpus, slots);
  std::vector<std::unique_ptr<PipelineSlot>> all;
  while (all.size() < slots) all.push_back(std::make_unique<Slot>(pipeline, all.size()));
  return all;
}

}  // namespace nnlap
