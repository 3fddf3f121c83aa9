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
                  : workers_[request.worker].exchange(request, timeout_, input_);
    } catch (const std::exception&) {
      reply = {request.worker, encode(current_failure())};
    }
    return reply && forward_log(request.worker) && write_frame(output_, *reply);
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
    if (!hello.cpus.empty()) pin_to(select_cpus(hello.cpus, allowed_cpus()));
    return Welcome{describe_device(allowed_cpus()), describe_engines()};
  }

  bool forward_log(std::uint32_t worker) {
    const auto found = workers_.find(worker);
    std::string text = found != workers_.end() ? found->second.take_log() : "";
    return text.empty() || write_frame(output_, {worker, encode(Log{std::move(text)})});
  }

  int input_;
  int output_;
  Nanoseconds timeout_ = 0;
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
