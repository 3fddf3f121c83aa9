#include "runner/supervisor.h"

#include <map>

#include "base/version.h"
#include "engine/table.h"
#include "protocol/messages.h"
#include "runner/worker_process.h"

namespace nnlap {
namespace {

using namespace protocol;  // NOLINT(google-build-using-namespace)

class Supervisor {
 public:
  Supervisor(int input, int output) : input_(input), output_(output) {}

  // False once nnlap has gone.
  bool serve(const Frame& request) {
    std::optional<Frame> reply;
    try {
      reply = request.worker == kSupervisor
                  ? Frame{kSupervisor, encode(answer(decode(request.payload)))}
                  : give_turn_to(request.worker).exchange(request, timeout_, input_);
    } catch (const std::exception&) {
      reply = {request.worker, encode(current_failure())};
    }
    return reply && forward_records(request.worker) && write_frame(output_, *reply);
  }

 private:
  Message answer(const Message& message) {
    if (const auto* const ending = std::get_if<EndWorker>(&message)) {
      workers_.erase(ending->worker);
      return Done{};
    }
    const auto& hello = std::get<Hello>(message);
    if (hello.version != kVersion) {
      throw engine_error("nnlap-runner is version {}, but nnlap is {}", kVersion, hello.version)
          .with_hint("install the two together");
    }
    timeout_ = hello.timeout;
    tracing_ = hello.tracing;
    if (!hello.cpus.empty()) pin_to(select_cpus(hello.cpus, allowed_cpus()));
    return Welcome{describe_device(allowed_cpus()), describe_engines()};
  }

  WorkerProcess& give_turn_to(std::uint32_t id) {
    const auto previous = workers_.find(std::exchange(running_, id));
    if (previous != workers_.end() && previous->first == id) return previous->second;
    if (previous != workers_.end()) previous->second.pause();
    WorkerProcess& worker = workers_.try_emplace(id, tracing_).first->second;
    worker.resume();
    return worker;
  }

  bool forward_records(std::uint32_t id) {
    const auto found = workers_.find(id);
    if (found == workers_.end()) return true;
    Log log{found->second.take_log()};
    TraceChunk chunk = found->second.take_trace();
    return (log.text.empty() || write_frame(output_, {id, encode(std::move(log))})) &&
           (chunk.events.empty() || write_frame(output_, {id, encode(std::move(chunk))}));
  }

  int input_;
  int output_;
  Nanoseconds timeout_ = 0;
  bool tracing_ = false;
  std::uint32_t running_ = kSupervisor;
  std::map<std::uint32_t, WorkerProcess> workers_;
};

}  // namespace

void supervise(int input, int output) {
  Supervisor supervisor(input, output);
  while (const auto request = read_frame(input)) {
    if (!supervisor.serve(*request)) return;
  }
}

}  // namespace nnlap
