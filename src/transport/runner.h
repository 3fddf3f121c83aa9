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
  protocol::Message exchange(std::uint32_t worker, const protocol::Message& request);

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
  explicit Worker(Runner& runner) : runner_(&runner), id_(++runner.last_worker_) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws the worker's Error, after which it is not asked again, or Interrupted.
  template <typename Request>
  Request::Reply ask(Request request) {
    return std::get<typename Request::Reply>(runner_->exchange(id_, std::move(request)));
  }

 private:
  Runner* runner_;
  std::uint32_t id_;
};

}  // namespace nnlap
