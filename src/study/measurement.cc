#include "study/measurement.h"

#include "base/interrupt.h"
#include "study/check.h"
#include "study/diagnosis.h"
#include "study/failure.h"
#include "study/subject.h"
#include "study/timer.h"
#include "study/timing.h"
#include "study/verification.h"

namespace nnlap {
namespace {

class Measurement {
 public:
  Measurement(const Setup& setup, const Plan& plan, const RunRequest& request, Result& result)
      : setup_(&setup), request_(&request), result_(&result), trial_(setup.open(plan)) {
    const protocol::Opened& opened = trial_.opened();
    result.backend.engine = opened.engine;
    result.runner_share = {opened.runner_memory, setup.shared_inputs.bytes() / 1024};
    record(Phase::kEngineLoad, opened.engine_load.time, opened.engine_load.memory);
    record(Phase::kLoad, opened.load.time, opened.load.memory);
    record(Phase::kPrepare, opened.prepare.time, opened.prepare.memory);
    record(Phase::kInputs, trial_.input_time(), trial_.state().memory);
  }

  Trial& trial() { return trial_; }

  void run_first() {
    request_->progress("first run", std::nullopt);
    first_run_ = trial_.run({}).times.front();
    const protocol::State state = trial_.state();
    record(Phase::kFirstRun, first_run_, state.memory);
    accept_settings(state.settings);
  }

  void run_timed() {
    const InputSet& inputs = setup_->inputs;
    // The probe sees only the calling thread's core.
    const RunPattern pattern{std::max<std::int64_t>(inputs.steps, 1), threads_ == 1};
    Timer timer({[&](const protocol::RunBlock& block) { return trial_.run(block); }},
                request_->timing, pattern, request_->progress);
    std::int64_t warmup_runs = 0;
    const Nanoseconds warmup_time = time_of([&] { warmup_runs = timer.warm_up(first_run_); });
    const protocol::State before = trial_.state();
    record(Phase::kWarmup, warmup_time, before.memory);

    const Nanoseconds host_time_before = process_cpu_time();
    const TimedBlocks timed = timer.measure();
    const Nanoseconds host_time = process_cpu_time() - host_time_before;
    if (timed.blocks.empty()) throw Interrupted();
    std::optional<protocol::State> after;
    if (timed.stop_reason != StopReason::kInterrupt) after = trial_.state();
    record(Phase::kTimed, timed.elapsed, after ? std::optional(after->memory) : std::nullopt);

    Timing& timing = result_->timing.emplace(
        summarize_blocks(timed.blocks, {timer.automatic(), inputs.steps, inputs.grows}));
    timing.warmup_runs = warmup_runs;
    timing.stop_reason = timed.stop_reason;
    diagnose_timing(timing, result_->notices);
    if (!after) throw Interrupted();
    CpuActivity activity = after->activity - before.activity;
    activity.own += host_time;
    diagnose_load(activity, result_->device, result_->notices);
  }

 private:
  void record(Phase phase, Nanoseconds time, std::optional<MemoryUse> memory) {
    result_->phases.push_back({phase, time, memory});
  }

  void accept_settings(const EffectiveSettings& settings) {
    BackendRecord& backend = result_->backend;
    const Behaviour& behaviour = setup_->behaviour;
    const auto used = settings.float_type ? settings.float_type : behaviour.float_type;
    if (backend.spec.precision && used && used != backend.spec.precision) {
      throw engine_error("precision={} was asked for, but here it computes in {}",
                         name_of(*backend.spec.precision), name_of(*used))
          .with_hint("leave precision out, or choose a backend and a CPU that have it");
    }
    backend.settings = settings;
    backend.precision =
        is_opaque(*setup_->workload) ? "as compiled" : behaviour.precision(settings.float_type);
    threads_ = settings.threads;
    diagnose_settings(backend.spec, settings, result_->device, result_->notices);
  }

  const Setup* setup_;
  const RunRequest* request_;
  Result* result_;
  Trial trial_;
  Nanoseconds first_run_ = 0;
  int threads_ = 1;
};

// Times the plan, and returns the outputs of the first sample.
Tensors time_and_verify(const Setup& setup, const Plan& plan, const RunRequest& request,
                        OutputUses& uses, Result& result) {
  const auto verify = [&](Trial& trial) {
    request.progress("checking the outputs", std::nullopt);
    return verify_outputs(setup, trial, uses, result);
  };
  {
    request.progress("preparing", std::nullopt);
    Measurement measurement(setup, plan, request, result);
    measurement.run_first();
    measurement.run_timed();
    if (!setup.behaviour.stateful) return verify(measurement.trial());
  }
  Trial fresh = setup.open(plan);  // The timed runs have changed the model's state.
  return verify(fresh);
}

}  // namespace

void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result) {
  result.check.reason = "the run was interrupted";
  Tensors outputs;
  try {
    outputs = time_and_verify(setup, plan, request, uses, result);
  } catch (const Error& error) {
    throw explain_failure(error, setup, result.find(Phase::kInputs) != nullptr);
  }
  if (!request.outputs.check) {
    result.check.reason = "--no-check was given";
    return;
  }
  const Nanoseconds time = time_of(
      [&] { result.check = check_outputs(setup, result.backend, outputs, result.notices); });
  result.phases.push_back({Phase::kCheck, time});
}

}  // namespace nnlap
