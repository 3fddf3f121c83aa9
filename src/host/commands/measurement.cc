#include "host/commands/measurement.h"

#include "core/base/interrupt.h"
#include "host/measure/cooling.h"
#include "host/measure/diagnosis.h"
#include "host/verify/reference.h"
#include "host/workload/failure.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kTimeOverSegmentPass = 5;

void time_and_verify(const Setup& setup, const Plan& plan, const RunRequest& request,
                     OutputUses& uses, Result& result) {
  Lane lane(setup, plan, request, result);
  time_alone(lane, request, result);
  request.observer->on_progress("checking the outputs", std::nullopt);
  std::optional<LiveSession> fresh;
  if (setup.behaviour.stateful || request.scenario.cold_start) {
    lane.stop();  // The timed runs have changed the model's state, or left no worker.
    fresh.emplace(setup.open(plan, result.label));
  }
  LiveSession& trial = fresh ? *fresh : lane.trial();
  use_outputs(setup, trial, uses, result);
  const Nanoseconds time = time_of([&] {
    const Reference reference =
        request.outputs.check ? find_reference(setup, result.backend.sole_spec()) : Reference{};
    check_backend(setup, plan, trial, reference, request.outputs, result);
  });
  if (request.outputs.check) result.set({Phase::kCheck, time});
}

}  // namespace

void time_alone(Lane& lane, const RunRequest& request, Result& result) {
  cool_down(*lane.setup().runner, request, result.notices);
  request.observer->on_progress("preparing", std::nullopt);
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
  try {
    time_and_verify(setup, plan, request, uses, result);
  } catch (const Error& error) {
    throw explain_failure(error, setup, result);
  }
}

}  // namespace nnlap
