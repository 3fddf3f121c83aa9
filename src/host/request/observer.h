#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/plan/plan.h"
#include "host/attribution/attribute.h"
#include "host/transport/runner_observer.h"

namespace nnlap {

// Hears what a command is doing while the command runs: progress bars, logs and traces are all
// observers. Every method does nothing by default. A request points to one observer, which must
// outlive the command; to have several, chain them with ForwardingObserver.
class Observer : public RunnerObserver {
 public:
  // `done` is the share of the stage that is over, from 0 to 1, where that share is known.
  virtual void on_progress(std::string_view /*stage*/, std::optional<double> /*done*/) {}

  // Workers with this label are about to run `plan`.
  virtual void on_plan(const std::string& /*label*/, const Plan& /*plan*/) {}

  // The host has just finished compiling a model.
  virtual void on_compiled(Nanoseconds /*duration*/) {}

  // The profiled runs of the worker with this label are over.
  virtual void on_profile(const std::string& /*label*/, const KernelProfile& /*kernels*/,
                          const Attribution& /*attribution*/) {}
};

// An observer that ignores everything, and lasts as long as the program.
Observer& silent_observer();

// Passes everything to `next`. A subclass overrides what the subclass adds or changes.
class ForwardingObserver : public Observer {
 public:
  explicit ForwardingObserver(Observer& next) : next_(&next) {}

  void on_kit(std::string_view news) override { next_->on_kit(news); }
  void on_download(std::string_view file, double done) override { next_->on_download(file, done); }
  void on_queued(std::string_view reason) override { next_->on_queued(reason); }
  void on_pause(Nanoseconds duration) override { next_->on_pause(duration); }
  void on_staging(std::string_view file, double done) override { next_->on_staging(file, done); }
  void on_log(std::string_view text) override { next_->on_log(text); }
  void on_print(const protocol::Printed& printed) override { next_->on_print(printed); }
  void on_lost(const Error& cause) override { next_->on_lost(cause); }
  bool wants_trace() const override { return next_->wants_trace(); }
  void on_trace(const std::string& label, const TraceChunk& chunk) override {
    next_->on_trace(label, chunk);
  }
  void on_progress(std::string_view stage, std::optional<double> done) override {
    next_->on_progress(stage, done);
  }
  void on_plan(const std::string& label, const Plan& plan) override { next_->on_plan(label, plan); }
  void on_compiled(Nanoseconds duration) override { next_->on_compiled(duration); }
  void on_profile(const std::string& label, const KernelProfile& kernels,
                  const Attribution& attribution) override {
    next_->on_profile(label, kernels, attribution);
  }

 protected:
  Observer& next() const { return *next_; }

 private:
  Observer* next_;
};

// Remembers the loss of the device, since a command that loses its device still returns findings.
class LossObserver : public ForwardingObserver {
 public:
  using ForwardingObserver::ForwardingObserver;

  void on_lost(const Error& cause) override;
  const std::optional<Error>& loss() const { return loss_; }

 private:
  std::optional<Error> loss_;
};

}  // namespace nnlap
