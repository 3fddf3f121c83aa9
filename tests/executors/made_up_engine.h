#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "core/base/bytes.h"
#include "core/tensor/elements.h"
#include "device/executor/pipeline.h"
#include "device/executor/plan_session.h"

// An engine for testing executors, which ThreadSanitizer can see into.
namespace nnlap::made_up {

inline const TensorSpec kNumber{"n", ElementType::kU64, Shape{1}};

struct Behaviour {
  std::uint64_t salt = 0;
  bool binds = true;
  std::function<void()> work;  // What a run does beside its arithmetic.
};

inline std::uint64_t mix(std::uint64_t sum, std::uint64_t input) {
  return (sum * 6364136223846793005U) + input;
}

// Each output is a hash of the salt, the inputs in order, and its own index.
class HashingSession final : public Session {
 public:
  HashingSession(const Segment& segment, Behaviour behaviour)
      : behaviour_(std::move(behaviour)),
        inputs_(segment.inputs.size()),
        outputs_(segment.outputs.size()) {}

  void prepare(const InputShapes& /*shapes*/) override {}
  void set_input(std::size_t index, const TensorView& tensor) override {
    copy_bytes(tensor.bytes, inputs_[index].memory);
  }
  bool bind_input(std::size_t index, std::span<std::byte> memory) override {
    return bind(inputs_[index], memory);
  }
  bool bind_output(std::size_t index, std::span<std::byte> memory) override {
    return bind(outputs_[index], memory);
  }

  void run() override {
    // As a real engine may, it writes outputs before it has read all its inputs.
    for (const Slot& output : outputs_) store_element<std::uint64_t>(output.memory, 0, 0);
    if (behaviour_.work) behaviour_.work();
    std::uint64_t sum = behaviour_.salt;
    for (const Slot& input : inputs_) sum = mix(sum, load_element<std::uint64_t>(input.memory, 0));
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      store_element(outputs_[i].memory, 0, mix(sum, i));
  }

  TensorView output(std::size_t index) override {
    return {kNumber.type, *kNumber.shape, outputs_[index].memory};
  }
  EffectiveSettings settings() override { return {}; }
  void start_profile() override {}
  KernelProfile finish_profile() override { return {}; }

 private:
  struct Slot {
    AlignedBuffer own{sizeof(std::uint64_t)};
    std::span<std::byte> memory = own.bytes();
  };

  bool bind(Slot& slot, std::span<std::byte> memory) const {
    if (behaviour_.binds) slot.memory = memory;
    return behaviour_.binds;
  }

  Behaviour behaviour_;
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
};

// Builds a plan of one input, whose first segment takes it.
struct PlanBuilder {
  explicit PlanBuilder(Executor executor) { plan.executor = executor; }

  // With no sources, it takes the plan's input.
  std::size_t add(const std::vector<Port>& sources, std::size_t lane = 0, Behaviour behaviour = {},
                  std::size_t outputs = 1) {
    const std::size_t index = plan.segments.size();
    plan.segments.push_back(
        {.inputs = std::vector(std::max<std::size_t>(sources.size(), 1), kNumber),
         .outputs = std::vector(outputs, kNumber),
         .backend = {"made-up", "cpu"},
         .lane = lane});
    if (index == 0) plan.wiring.inputs.push_back({0, 0});
    if (index > 0 && sources.empty()) plan.wiring.forks.push_back({0, {index, 0}});
    for (std::size_t i = 0; i < sources.size(); ++i)
      plan.wiring.links.push_back({sources[i], {index, i}, true});
    behaviours.push_back(std::move(behaviour));
    return index;
  }

  std::vector<std::unique_ptr<Session>> load() const {
    std::vector<std::unique_ptr<Session>> sessions;
    for (const Segment& segment : plan.segments)
      sessions.push_back(std::make_unique<HashingSession>(segment, behaviours[sessions.size()]));
    return sessions;
  }

  std::vector<std::unique_ptr<PipelineSlot>> start_pipeline(std::size_t count) const {
    auto slots = make_pipeline(plan, load(), allowed_cpus(), count);
    slots.front()->prepare({kNumber.shape});
    for (const auto& slot : slots) set(*slot, 0);
    return slots;
  }

  std::unique_ptr<Session> start(const CpuSet& cpus = allowed_cpus()) const {
    if (plan.executor == Executor::kPipeline) return std::move(start_pipeline(1).front());
    auto session = make_plan_session(plan, load(), cpus);
    session->prepare({kNumber.shape});
    set(*session, 0);
    return session;
  }

  static void set(Session& session, std::uint64_t number) {
    session.set_input(0, {kNumber.type, *kNumber.shape, std::as_bytes(std::span(&number, 1))});
  }

  Plan plan;
  std::vector<Behaviour> behaviours;
};

}  // namespace nnlap::made_up
