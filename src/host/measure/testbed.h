#pragma once

#include "host/measure/candidate.h"
#include "host/workload/live_session.h"

// All that the sampler asks of the world. Tests and replays make up their own.
namespace nnlap {

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Nanoseconds now() = 0;
  virtual void sleep(Nanoseconds duration) = 0;  // May throw Interrupted.
};

class Testbed {
 public:
  virtual ~Testbed() = default;
  virtual const DeviceInfo& device() const = 0;

  // In a fresh worker, which ends with the session.
  virtual LiveSession open(const Candidate& candidate) = 0;

  virtual std::optional<double> read_celsius() = 0;

  // What nnlap itself has used of the device's CPUs: nothing, unless it runs on that device.
  virtual Nanoseconds host_cpu_time() = 0;
};

Clock& system_clock();

// A runner's device.
class RunnerTestbed : public Testbed {
 public:
  explicit RunnerTestbed(Runner& runner) : runner_(&runner) {}

  const DeviceInfo& device() const override { return runner_->device(); }
  LiveSession open(const Candidate& candidate) override;
  std::optional<double> read_celsius() override;
  Nanoseconds host_cpu_time() override;

 private:
  Runner* runner_;
};

}  // namespace nnlap
