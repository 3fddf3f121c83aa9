#include "host/cli/commands.h"

#include <algorithm>

#include "core/base/interrupt.h"
#include "host/cli/footprints.h"
#include "host/cli/history_commands.h"
#include "host/cli/outlet.h"
#include "host/cli/recorder.h"
#include "host/cli/suite_command.h"
#include "host/commands/compare.h"
#include "host/commands/listings.h"
#include "host/commands/run.h"
#include "host/compat/tools.h"
#include "host/files/clashes.h"
#include "host/generator/generator.h"
#include "host/planner/planner.h"
#include "host/report/terminal/checkup_report.h"
#include "host/report/terminal/compare_report.h"
#include "host/report/terminal/console.h"
#include "host/report/terminal/generation_report.h"
#include "host/report/terminal/listings.h"
#include "host/report/terminal/messages.h"
#include "host/report/terminal/planning_report.h"
#include "host/report/terminal/profile_report.h"
#include "host/report/terminal/run_report.h"
#include "host/report/terminal/tuning_report.h"
#include "host/result/json.h"
#include "host/tuner/tuner.h"

namespace nnlap {
namespace {

constexpr int kCheckFailed = 1;

// As a shell reports a death by that signal.
int interrupted_status() { return 128 + interrupting_signal(); }

int exit_status_of(const Result& result) {
  if (result.status == Status::kInterrupted) return interrupted_status();
  if (result.error) return static_cast<int>(result.error->fault());
  if (result.notices.has(WarningCode::kDumpFailed)) return static_cast<int>(Fault::kUsage);
  return result.expectation && !result.expectation->met() ? kCheckFailed : 0;
}

// A backend's failure does not count if `enough` others were measured. That of a plan does.
int exit_status_of(const Findings& findings, std::ptrdiff_t enough) {
  if (findings.loss) return static_cast<int>(findings.loss->fault());
  // A search tries much that may fail or be wrong. Only its choice counts.
  if (findings.is_a_search() && findings.winner)
    return exit_status_of(findings.results[*findings.winner]);
  // With nothing to judge by, the tuner was asked only for speeds.
  if (findings.tuning && findings.tuning->original) {
    return std::max(exit_status_of(findings.results[*findings.tuning->original]),
                    findings.tuning->judged_samples > 0 ? kCheckFailed : 0);
  }
  const bool excused = std::ranges::count(findings.results, Status::kOk, &Result::status) >= enough;
  int status = findings.gate && findings.gate->failed() ? kCheckFailed : 0;
  for (const Result& result : findings.results) {
    if (!result.error || !excused || result.backend.spec.engine == kPlanEngine)
      status = std::max(status, exit_status_of(result));
  }
  return findings.is_a_search() ? std::max(status, kCheckFailed) : status;
}

// Whether the check under an accuracy budget found a difference, which is the budget's as a rule.
bool misses_budget(const Result& result) {
  return result.accuracy && result.accuracy->budget && result.check.status == Agreement::kDiffers;
}

constexpr std::ptrdiff_t kEveryOne = std::numeric_limits<std::ptrdiff_t>::max();

int measure_and_report(RunRequest& request, const Records& records, Outlet& outlet,
                       std::ptrdiff_t enough, const std::function<Findings()>& study,
                       const std::function<void(const Findings&)>& report) {
  Invocation invocation = describe_invocation(records.command_line);
  Recorder recorder(records);
  LossObserver link(recorder.observer());
  request.observer = &link;
  Findings findings = study();
  findings.loss = link.loss();
  findings.invocation = std::move(invocation);
  recorder.end_measuring(outlet.messages());
  if (records.verbose)
    write_samples(outlet.json_has_stdout() ? outlet.messages() : outlet.report(), findings.results);
  report(findings);
  write_messages(outlet.messages(), findings);
  try {
    outlet.deliver([&] { return to_json(findings); });
  } catch (const Error&) {
    recorder.finish(findings);  // After a hang-up, the terminal is gone but the files can be saved.
    throw;
  }
  recorder.finish(findings);
  return exit_status_of(findings, enough);
}

int execute(const PrintCommand& command, Outlet& /*outlet*/) {
  write_to_stdout(command.text);
  return 0;
}

int execute(RunCommand command, Outlet& outlet) {
  bool has_missed = false;
  const int status = measure_and_report(
      command.request, command.records, outlet, kEveryOne,
      [&] { return run_model(command.request, command.backend); },
      [&](const Findings& findings) {
        write_results(outlet.report(), findings.results);
        has_missed = std::ranges::any_of(findings.results, misses_budget);
      });
  return std::max(status, has_missed ? kCheckFailed : 0);
}

int execute(CompareCommand command, Outlet& outlet) {
  ComparisonRequest& request = command.request;
  // A backend that nnlap chose to try may well be unable to run the model.
  const std::ptrdiff_t enough = request.backends.empty() && request.models.size() == 1 ? 1 : 2;
  return measure_and_report(
      request.common, command.records, outlet, request.fail_if_slower ? kEveryOne : enough,
      [&] { return compare_models(request); },
      [&](const Findings& findings) { write_comparison(outlet.report(), findings); });
}

int execute(ProfileCommand command, Outlet& outlet) {
  return measure_and_report(
      command.request.common, command.records, outlet, kEveryOne,
      [&] { return profile_models(command.request); },
      [&](const Findings& findings) { write_profiles(outlet.report(), findings, command.top); });
}

int execute(PlanCommand command, Outlet& outlet) {
  return measure_and_report(
      command.request.comparison.common, command.records, outlet, 1,
      [&] { return plan_model(command.request); },
      [&](const Findings& findings) {
        write_planning(outlet.report(), findings, command.records.plan);
      });
}

int execute(TuneCommand command, Outlet& outlet) {
  return measure_and_report(
      command.request.comparison.common, command.records, outlet, 1,
      [&] { return tune_model(command.request); },
      [&](const Findings& findings) { write_tuning(outlet.report(), findings); });
}

int execute(GenerateCommand command, Outlet& outlet) {
  bool has_missed = false;
  const int status = measure_and_report(
      command.request.comparison.common, command.records, outlet, kEveryOne,
      [&] { return generate(command.request); },
      [&](const Findings& findings) {
        write_generations(outlet.report(), findings);
        has_missed = command.request.quality.max_kl &&
                     std::ranges::any_of(findings.results, &Result::has_wrong_outputs);
      });
  return std::max(status, has_missed ? kCheckFailed : 0);
}

int execute(const InspectCommand& command, Outlet& outlet) {
  const ModelSummary model = [&] {
    TerminalObserver terminal;
    return inspect_model(command.model, terminal);
  }();
  write_model(outlet.report(), model);
  outlet.deliver([&] { return to_json(model); });
  return 0;
}

int execute(DevicesCommand command, Outlet& outlet) {
  for (const Device& device : command.clear ? command.devices : std::vector<Device>()) {
    command.runner.device = device;
    if (!device.is_local()) clear_device(command.runner);
    write_note(outlet.messages(), fmt::format("nothing is staged on {} now", device.text()));
  }
  // Listing a device would stage the runner on it again.
  const std::vector<DeviceStatus> devices =
      command.clear ? std::vector<DeviceStatus>() : list_devices(command.devices, command.runner);
  if (!devices.empty()) write_devices(outlet.report(), devices);
  outlet.deliver([&] { return to_json(devices); });
  const bool one_is_missing =
      !command.devices.empty() && std::ranges::any_of(devices, [](const DeviceStatus& status) {
        return status.unavailable.has_value();
      });
  return one_is_missing ? static_cast<int>(Fault::kEngine) : 0;
}

int execute(const DoctorCommand& command, Outlet& outlet) {
  const DoctorFindings findings = [&] {
    TerminalObserver terminal;
    return examine_device(command.request, terminal);
  }();
  const Checkup& checkup = findings.checkup;
  write_checkup(outlet.report(), checkup, command.verbose);
  for (const std::string& note : checkup.notes) write_note(outlet.messages(), note);
  outlet.deliver([&] { return to_json(findings.anonymous); });
  if (checkup.interrupted) return interrupted_status();
  return checkup.count(Health::kFail) == 0 ? 0 : static_cast<int>(Fault::kEngine);
}

int execute(KitCommand command, Outlet& outlet) {
  if (command.request.with_nnlap) command.request.links = compat::tool_names();
  const std::filesystem::path folder = [&] {
    TerminalObserver terminal;
    return make_kit(command.request, terminal);
  }();
  // Alone on stdout, so that a script can push the folder to a device.
  outlet.report().line(folder.string());
  outlet.deliver({});
  return 0;
}

int execute(ExecCommand command, Outlet& outlet) {
  TerminalObserver terminal;
  command.request.common.observer = &terminal;
  Notices notices;
  return exec_on_device(command.request, notices, [&] {
    terminal.end_progress();
    write_notices(outlet.messages(), notices);
    outlet.deliver({});
  });
}

int execute(const CompatCommand& command, Outlet& /*outlet*/) {
  if (command.link_folder.empty()) return compat::run_tool(command.tool, command.arguments);
  compat::make_links(command.link_folder);
  return 0;
}

int execute(const BackendsCommand& command, Outlet& outlet) {
  const std::vector<BackendStatus> backends = [&] {
    TerminalObserver terminal;
    return list_backends(command.runner, terminal);
  }();
  write_backends(outlet.report(), backends);
  outlet.deliver([&] { return to_json(backends); });
  return 0;
}

}  // namespace

int run_command_line(int count, const char* const* values) {
  Outlet outlet;
  try {
    const Arguments arguments = parse_arguments({values, values + count});
    outlet.send_json_to(arguments.json);
    refuse_clashes(footprint_of(arguments));
    return std::visit([&](const auto& command) { return execute(command, outlet); },
                      arguments.command);
  } catch (const DeviceLost& lost) {
    outlet.refuse(lost.cause());
    return static_cast<int>(lost.cause().fault());
  } catch (const Interrupted&) {
    outlet.refuse(engine_error("interrupted before anything was measured"));
    return interrupted_status();
  } catch (const std::exception&) {
    const Error error = current_error();
    outlet.refuse(error);
    return static_cast<int>(error.fault());
  }
}

}  // namespace nnlap
