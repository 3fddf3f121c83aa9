#include "cli/commands.h"

#include <unistd.h>

#include <algorithm>

#include "base/atomic_file.h"
#include "base/interrupt.h"
#include "cli/arguments.h"
#include "cli/outlet.h"
#include "report/listings.h"
#include "report/messages.h"
#include "report/progress_bar.h"
#include "report/run_report.h"
#include "result/json.h"
#include "study/listings.h"
#include "study/run.h"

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

Progress progress_on(ProgressBar& bar) { return std::bind_front(&ProgressBar::show, &bar); }

int execute(const PrintCommand& command, Outlet& /*outlet*/) {
  write_to_stdout(command.text);
  return 0;
}

int execute(RunCommand command, Outlet& outlet) {
  std::string log;
  if (!command.log.empty()) {
    in_context("--log", [&] { require_writable(command.log); });
    command.request.runner.on_log = [&](std::string_view text) { log += text; };
  }
  const std::vector<Result> results = [&] {
    ProgressBar bar;
    command.request.progress = progress_on(bar);
    return run_study(command.request);
  }();

  if (command.verbose)
    write_samples(outlet.json_has_stdout() ? outlet.messages() : outlet.report(), results);
  write_results(outlet.report(), results);
  write_messages(outlet.messages(), results);
  outlet.deliver([&] { return to_json(results); });
  if (!command.log.empty()) replace_file(command.log, log);

  int status = 0;
  for (const Result& result : results) status = std::max(status, exit_status_of(result));
  return status;
}

int execute(const InspectCommand& command, Outlet& outlet) {
  const ModelSummary model = [&] {
    ProgressBar bar;
    return inspect_model(command.model, progress_on(bar));
  }();
  write_model(outlet.report(), model);
  outlet.deliver([&] { return to_json(model); });
  return 0;
}

int execute(const BackendsCommand& /*command*/, Outlet& outlet) {
  const std::vector<BackendStatus> backends = list_backends();
  write_backends(outlet.report(), backends);
  outlet.deliver([&] { return to_json(backends); });
  return 0;
}

}  // namespace

int run_command_line(int count, const char* const* values) {
  Outlet outlet;
  try {
    const Arguments arguments = parse_arguments(count, values);
    in_context("--json", [&] { outlet.send_json_to(arguments.json); });
    return std::visit([&](const auto& command) { return execute(command, outlet); },
                      arguments.command);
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
