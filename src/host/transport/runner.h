#pragma once

#include "core/base/interrupt.h"
#include "core/protocol/frame.h"
#include "host/transport/runner_observer.h"
#include "host/transport/stager.h"

// The transport module starts nnlap-runner on a device and talks to that runner. This machine, adb
// and ssh differ only in how the runner is started and whether files must be staged.
//
// Construct a Runner, which connects and waits for its turn on the device. Make a Worker for each
// session and ask() the Worker one request at a time; every call blocks until its reply. A Worker
// must not outlive its Runner, and neither may be shared between threads.
namespace nnlap {

struct RunnerOptions {
  Device device;
  std::string device_folder;  // For staged files; empty for the usual one.
  std::string cpus;
  bool fixed_performance = false;
  bool exclusive = true;      // Wait until no other runner is measuring, and keep others waiting.
  bool needs_engines = true;  // If not, no kit is made for the device.
  Nanoseconds timeout = 600 * kSecond;
};

// Like Ctrl-C, losing a device ends the work and keeps what was measured.
class DeviceLost : public Interrupted {
 public:
  explicit DeviceLost(const Error& cause) : cause_(std::make_shared<Error>(cause)) {}
  const Error& cause() const { return *cause_; }

 private:
  std::shared_ptr<const Error> cause_;
};

// An nnlap-runner on a device. Requests name this machine's files, and replies are in this
// machine's time, wherever it is. It and its workers are gone when this object is.
class Runner {
 public:
  // `observer` must outlive the Runner.
  Runner(RunnerOptions options, RunnerObserver& observer);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  const Device& address() const { return options_.device; }
  const DeviceInfo& device() const { return welcome_.device; }
  const std::vector<EngineFacts>& engines() const { return welcome_.engines; }

  // For the supervisor. Throws its Error, or Interrupted.
  template <typename Request>
  Request::Reply ask(Request request) {
    return std::get<typename Request::Reply>(exchange(protocol::kSupervisor, std::move(request)));
  }

  // The path by which the device knows a file of this machine's.
  std::string stage(const std::filesystem::path& file);

  // Copies a file of the device's to the descriptor `destination`.
  void fetch(const std::string& path, int destination);

 private:
  friend class Worker;

  void connect();
  void wait_for_turn();
  void put(const std::filesystem::path& source, const protocol::StagedFile& file);
  protocol::Message exchange(std::uint32_t worker, protocol::Message request,
                             const std::string& label = {});
  void send(std::uint32_t worker, const protocol::Message& request);
  protocol::Message receive(const std::string& label = {});
  void bring_home(protocol::Message& reply);
  void end_worker(std::uint32_t worker) noexcept;
  [[noreturn]] void lose_connection();

  RunnerOptions options_;
  RunnerObserver* observer_;
  std::optional<Connection> connection_;
  std::optional<Stager> stager_;  // Unless the device is this machine.
  protocol::Welcome welcome_;
  Nanoseconds clock_offset_ = 0;  // Ours, less the device's.
  std::optional<MemoryFile> outputs_;
  std::uint32_t last_worker_ = 0;
  bool welcomed_ = false;
  bool awaiting_reply_ = false;  // Still true after an interrupt, when the link is of no more use.
  std::optional<Error> loss_;
};

// Removes from a device all that was ever staged on it.
void clear_device(const RunnerOptions& options);

// A process of the runner's for one session, ended with this object.
class Worker {
 public:
  explicit Worker(Runner& runner, std::string label = {})
      : runner_(&runner), id_(++runner.last_worker_), label_(std::move(label)) {}
  Worker(Worker&& other) noexcept
      : runner_(std::exchange(other.runner_, nullptr)),
        id_(other.id_),
        label_(std::move(other.label_)) {}
  Worker& operator=(Worker&&) = delete;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (runner_ != nullptr) runner_->end_worker(id_);
  }

  // Throws the worker's Error, after which it is not asked again, or Interrupted.
  template <typename Request>
  Request::Reply ask(Request request) {
    return std::get<typename Request::Reply>(exchange(std::move(request)));
  }
  protocol::Message exchange(protocol::Message request) {
    return runner_->exchange(id_, std::move(request), label_);
  }

 private:
  Runner* runner_;
  std::uint32_t id_;
  std::string label_;
};

}  // namespace nnlap
