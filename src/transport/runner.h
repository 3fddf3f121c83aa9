#pragma once

#include <functional>
#include <string>

#include "base/process.h"
#include "protocol/messages.h"

namespace nnlap {

struct RunnerOptions {
  std::string cpus;
  Nanoseconds timeout = 600 * kSecond;
  std::function<void(std::string_view)> on_log;  // Gets what engines print.
  // If set, workers record a trace. It gets each piece, with its worker's label.
  std::function<void(const std::string& label, const TraceChunk&)> on_trace;
};

// An nnlap-runner on this machine. It and its workers are gone when this object is.
class Runner {
 public:
  explicit Runner(RunnerOptions options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  const DeviceInfo& device() const { return welcome_.device; }
  const std::vector<EngineFacts>& engines() const { return welcome_.engines; }

 private:
  friend class Worker;

  Runner(RunnerOptions options, std::pair<FileDescriptor, FileDescriptor> sockets);
  protocol::Message exchange(std::uint32_t worker, const protocol::Message& request,
                             const std::string& label = {});
  void end_worker(std::uint32_t worker) noexcept;

  RunnerOptions options_;
  FileDescriptor socket_;
  ChildProcess process_;
  protocol::Welcome welcome_;
  std::uint32_t last_worker_ = 0;
  bool awaiting_reply_ = false;  // Still true after an interrupt, when the link is of no more use.
};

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
    return std::get<typename Request::Reply>(runner_->exchange(id_, std::move(request), label_));
  }

 private:
  Runner* runner_;
  std::uint32_t id_;
  std::string label_;
};

}  // namespace nnlap
