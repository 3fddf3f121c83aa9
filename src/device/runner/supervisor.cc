#include "device/runner/supervisor.h"

#include <map>

#include "core/base/folders.h"
#include "core/protocol/messages.h"
#include "core/system/adapters.h"
#include "core/system/paused_cores.h"
#include "device/engine/table.h"
#include "device/runner/device_files.h"
#include "device/runner/device_lock.h"
#include "device/runner/execution.h"
#include "device/runner/thermal_watch.h"
#include "device/runner/trials.h"
#include "device/runner/worker_process.h"

namespace nnlap {
namespace {

using namespace protocol;  // NOLINT(google-build-using-namespace)

CpuSet resolve_cpus(const std::string& request) {
  const auto online = online_cpus();
  if (!request.empty()) return select_cpus(request, clusters_of(online.value_or(allowed_cpus())));
  // A core may be missing only because it is paused.
  if (online && allowed_cpus() != online) std::ignore = wake(*online, online->size());
  return allowed_cpus();
}

class Supervisor {
 public:
  Supervisor(int input, int output) : input_(input), output_(output) {}

  // False once nnlap has gone.
  bool serve(const Frame& request) {
    std::optional<Frame> reply;
    try {
      reply = request.worker == kSupervisor
                  ? Frame{kSupervisor, encode(answer(decode(request.payload)))}
                  : pass_on(request);
    } catch (const std::exception&) {
      reply = {request.worker, encode(current_failure())};
    }
    return reply && forward_records(request.worker) && write_frame(output_, *reply) &&
           write_all(output_, std::exchange(following_, {}).bytes());
  }

 private:
  std::optional<Frame> pass_on(const Frame& request) {
    const bool watched = android::is_here() && thermal_watch_.before(decode(request.payload));
    auto reply = give_turn_to(request.worker).exchange(request, timeout_, input_);
    if (!reply || !watched) return reply;
    Message message = decode(reply->payload);
    thermal_watch_.after(message);
    return Frame{request.worker, encode(message)};
  }

  Message answer(const Message& message) {
    return std::visit(
        [this](const auto& request) -> Message {
          if constexpr (requires { this->handle(request); }) {
            return this->handle(request);
          } else {
            throw engine_error("the supervisor was sent a message that is not for it");
          }
        },
        message);
  }

  Welcome handle(const Hello& hello) {
    if (hello.version != fingerprint()) {
      throw engine_error("nnlap-runner is version {}, but nnlap is {}", fingerprint(),
                         hello.version)
          .with_hint(hello.folder.empty()
                         ? "install the two together"
                         : "make the kit again: `nnlap kit`, or in a checkout `make kit`");
    }
    timeout_ = hello.timeout;
    const CpuSet cpus = resolve_cpus(hello.cpus);
    Welcome welcome{describe_device(cpus), describe_engines()};
    // Only now, since waking a core warms the device.
    if (!hello.cpus.empty()) pin_to(cpus);
    if (hello.fixed_performance) fixed_performance_.emplace();
    setup_ = {cpus, !hello.cpus.empty(), ThrottleWatch(cpus, !hello.fixed_performance),
              hello.tracing};
    welcome.device.fixed_performance = hello.fixed_performance;
    welcome.device.has_accelerator = has_accelerator();
    if (hello.folder.empty()) return welcome;

    // What a killed worker leaves here is removed too.
    const std::filesystem::path parent = std::filesystem::path(hello.folder) / "nnlap-scratch";
    create_directories(parent);
    setenv("TMPDIR", parent.c_str(), 1);
    welcome.scratch = scratch_.path();
    setenv("TMPDIR", welcome.scratch.c_str(), 1);
    return welcome;
  }

  Done handle(const EndWorker& request) {
    workers_.erase(request.worker);
    return {};
  }

  Turn handle(const AskForTurn& /*request*/) { return {lock_.try_to_take()}; }

  static Clock handle(const ReadClock& /*request*/) { return {now()}; }
  static Temperature handle(const ReadTemperature& /*request*/) { return {read_temperature()}; }
  static Missing handle(const FindMissing& request) { return find_missing(request); }

  static ClockSurvey handle(const SurveyClock& /*request*/) { return survey_clock(); }
  SensorSurvey handle(const SurveySensors& /*request*/) const {
    return survey_sensors(setup_.cpus);
  }

  static Done handle(const AdoptFile& request) {
    adopt_file(request);
    return {};
  }

  Done handle(const PutFile& request) const {
    receive_file(request, input_);
    return {};
  }

  FileFollows handle(const GetFile& request) {
    following_ = MappedFile(request.path);
    return {following_.bytes().size()};
  }

  Exited handle(const Execute& request) {
    // The cores may have paused while files were staged.
    if (setup_.is_pinned) pin_to(setup_.cpus);
    return execute(request, scratch_.path() / "work", input_, output_);
  }

  WorkerProcess& give_turn_to(std::uint32_t id) {
    const auto previous = workers_.find(std::exchange(running_, id));
    if (previous != workers_.end() && previous->first == id) return previous->second;
    if (previous != workers_.end()) previous->second.pause();
    WorkerProcess& worker = workers_.try_emplace(id, setup_).first->second;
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
  DeviceLock lock_;  // Declared early, so that the lock outlasts the workers and the settings.
  Nanoseconds timeout_ = 0;
  WorkerSetup setup_;
  ThermalWatch thermal_watch_;
  TemporaryFolder scratch_;
  std::optional<android::FixedPerformance> fixed_performance_;
  MappedFile following_;  // What goes out after the next reply.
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
