#include "runner/worker.h"

#include <cstdio>

#include "engine/table.h"
#include "executor/plan_session.h"
#include "protocol/frame.h"
#include "runner/loop.h"

namespace nnlap {
namespace {

using namespace protocol;  // NOLINT(google-build-using-namespace)

template <typename Body>
Phase measure_phase(const Body& body) {
  const Nanoseconds time = time_of(body);
  return {time, read_memory_use()};
}

class Worker {
 public:
  Message answer(const Frame& frame) {
    try {
      return std::visit([&](const auto& request) -> Message { return handle(request); },
                        decode(frame.payload));
    } catch (const std::exception&) {
      return current_failure();
    }
  }

 private:
  static Identified handle(const Identify& request) {
    return {open_engine(request.backend)->identity()};
  }

  Opened handle(const Open& request) {
    Opened opened{.runner_memory = read_memory_use()};
    opened.engine_load =
        measure_phase([&] { engines_ = std::make_unique<PlanEngines>(request.plan); });
    opened.engine = engines_->identity();
    opened.load = measure_phase([&] { session_ = engines_->load(request.plan); });
    opened.prepare = measure_phase([&] { session_->prepare(request.shapes); });
    output_count_ = request.plan.wiring.outputs.size();
    return opened;
  }

  InputsTaken handle(const SetInputs& request) {
    return {time_of([&] { inputs_ = std::make_unique<InputRotation>(*session_, request); })};
  }

  Block handle(const RunBlock& request) { return run_block(*session_, *inputs_, request); }

  Outputs handle(const FetchOutputs& /*request*/) {
    MemoryFile& file = outputs_.emplace("nnlap-outputs");
    Outputs outputs;
    for (std::size_t i = 0; i < output_count_; ++i) {
      outputs.tensors.push_back(share_tensor(session_->output(i), file));
    }
    return outputs;
  }

  State handle(const FetchState& /*request*/) {
    return {read_memory_use(), read_cpu_activity(cpus_), session_->settings()};
  }

  template <typename Other>
  static Done handle(const Other& /*request*/) {
    throw engine_error("a worker was sent a message that is not for it");
  }

  CpuSet cpus_ = allowed_cpus();  // Before an engine can change them.
  std::unique_ptr<PlanEngines> engines_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<InputRotation> inputs_;
  std::optional<MemoryFile> outputs_;
  std::size_t output_count_ = 0;
};

}  // namespace

void serve_as_worker(int descriptor) {
  Worker worker;
  while (const auto frame = read_frame(descriptor)) {
    const Message reply = worker.answer(*frame);
    std::fflush(nullptr);  // What the engine printed reaches the log before the reply.
    if (!write_frame(descriptor, {frame->worker, encode(reply)})) return;
  }
}

}  // namespace nnlap
