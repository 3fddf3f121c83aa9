#include "study/measurement.h"

#include "base/interrupt.h"
#include "study/check.h"
#include "study/cooling.h"
#include "study/diagnosis.h"
#include "study/failure.h"
#include "study/verification.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kTimeOverSegmentPass = 5;

// Returns the outputs of the first sample.
Tensors time_and_verify(const Setup& setup, const Plan& plan, const RunRequest& request,
                        OutputUses& uses, Result& result) {
  Lane lane(setup, plan, request, result);
  time_alone(lane, request, result);
  request.progress("checking the outputs", std::nullopt);
  if (!setup.behaviour.stateful && !request.way.cold_start)
    return verify_outputs(setup, lane.trial(), uses, result);
  lane.stop();  // The timed runs have changed the model's state, or left no worker.
  Trial fresh = setup.open(plan, result.label);
  return verify_outputs(setup, fresh, uses, result);
}

}  // namespace

void time_alone(Lane& lane, const RunRequest& request, Result& result) {
  cool_down(*lane.setup().runner, request, result.notices);
  request.progress("preparing", std::nullopt);
  lane.start();
  lane.warm_up();
  Timer timer = lane.timer();
  const Nanoseconds host_time_before = process_cpu_time();
  const TimedBlocks timed = timer.measure();
  const Nanoseconds host_time = process_cpu_time() - host_time_before;
  if (timed.blocks.empty()) throw Interrupted();
  result.set({Phase::kTimed, timed.elapsed});

  diagnose_timing(lane.conclude(timed.blocks, timed.stop_reason, timer.automatic()),
                  result.notices);
  if (timed.stop_reason == StopReason::kInterrupt) throw Interrupted();
  CpuActivity activity = lane.end_timing(timed.elapsed);
  if (lane.setup().runner->address().is_local()) activity.own += host_time;
  diagnose_load(activity, result.device, result.notices);
  lane.time_parts(timed.elapsed / kTimeOverSegmentPass);
}

void measure(const Setup& setup, const Plan& plan, const RunRequest& request, OutputUses& uses,
             Result& result) {
  result.check.reason = "the run was interrupted";
  Tensors outputs;
  try {
    outputs = time_and_verify(setup, plan, request, uses, result);
  } catch (const Error& error) {
    throw explain_failure(error, setup, result);
  }
  if (!request.outputs.check) {
    result.check.reason = "--no-check was given";
    return;
  }
  const Nanoseconds time = time_of([&] {
    const Reference reference = run_reference(setup, result.backend.sole_spec(), 1);
    result.check =
        check_outputs(setup, result.backend, reference, [&] { return outputs; }, result.notices);
  });
  result.set({Phase::kCheck, time});
}

}  // namespace nnlap
