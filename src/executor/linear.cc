#include "executor/linear.h"

namespace nnlap {
namespace {

class LinearSession final : public Session {
 public:
  LinearSession(const Plan& plan, std::vector<std::unique_ptr<Session>> sessions)
      : wiring_(plan.wiring), order_(wiring_.run_order(sessions.size())) {
    for (std::size_t i = 0; i < sessions.size(); ++i) {
      stages_.push_back({std::move(sessions[i]), plan.segments[i].inputs.size(), {}});
    }
    for (const Link& link : wiring_.links) stages_[link.to.segment].incoming.push_back(link);
  }

  // An inner input learns its shape from the first tensor that reaches it.
  void prepare(const InputShapes& shapes) override {
    for (std::size_t segment = 0; segment < stages_.size(); ++segment) {
      InputShapes own(stages_[segment].input_count);
      for (std::size_t i = 0; i < shapes.size(); ++i) {
        if (wiring_.inputs[i].segment == segment) own[wiring_.inputs[i].index] = shapes[i];
      }
      stages_[segment].session->prepare(own);
    }
  }

  void set_input(std::size_t index, const TensorView& tensor) override {
    const Port port = wiring_.inputs[index];
    session_of(port).set_input(port.index, tensor);
  }

  void run() override {
    for (const std::size_t segment : order_) {
      const Stage& stage = stages_[segment];
      for (const Link& link : stage.incoming) {
        stage.session->set_input(link.to.index, session_of(link.from).output(link.from.index));
      }
      stage.session->run();
    }
  }

  TensorView output(std::size_t index) override {
    const Port port = wiring_.outputs[index];
    return session_of(port).output(port.index);
  }

  // The first segment's, with the delegation of all.
  EffectiveSettings settings() override {
    EffectiveSettings whole = stages_.front().session->settings();
    for (const Stage& stage : std::span(stages_).subspan(1)) {
      const auto part = stage.session->settings().delegation;
      if (!part || !whole.delegation) continue;
      whole.delegation->operators += part->operators;
      whole.delegation->delegated += part->delegated;
      whole.delegation->partitions += part->partitions;
    }
    return whole;
  }

  void start_profile() override {
    for (const Stage& stage : stages_) stage.session->start_profile();
  }

  // Each segment knows only its own times, so its calls are placed after those of the one before.
  KernelProfile finish_profile() override {
    KernelProfile whole;
    for (const std::size_t segment : order_) {
      const KernelProfile part = stages_[segment].session->finish_profile();
      whole.source = part.source;
      whole.runs.resize(part.runs.size());
      for (std::size_t i = 0; i < part.runs.size(); ++i) {
        ProfiledRun& run = whole.runs[i];
        const Nanoseconds offset =
            run.calls.empty() ? 0 : run.calls.back().start + run.calls.back().duration;
        if (run.calls.empty()) run.start = part.runs[i].start;
        run.duration += part.runs[i].duration;
        for (const KernelCall& call : part.runs[i].calls) {
          run.calls.push_back({call.kernel + whole.kernels.size(), call.start + offset,
                               call.duration, call.start_is_known && offset == 0});
        }
      }
      for (const Kernel& kernel : part.kernels)
        whole.kernels.emplace_back(kernel).segment = segment;
    }
    return whole;
  }

 private:
  struct Stage {
    std::unique_ptr<Session> session;
    std::size_t input_count;
    std::vector<Link> incoming;
  };

  Session& session_of(Port port) const { return *stages_[port.segment].session; }

  Wiring wiring_;
  std::vector<std::size_t> order_;
  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<Session> make_linear_session(const Plan& plan,
                                             std::vector<std::unique_ptr<Session>> sessions) {
  return std::make_unique<LinearSession>(plan, std::move(sessions));
}

}  // namespace nnlap
