#include "host/doctor/doctor.h"

#include "host/doctor/backend_checks.h"
#include "host/doctor/cpu_checks.h"
#include "host/doctor/runner_checks.h"
#include "host/doctor/sensor_checks.h"

namespace nnlap {
namespace {

std::string linux_build_note() {
  return fmt::format(
      "the engines here are their Linux builds, which use only the CPU and may differ in speed "
      "from "
      "an app's\n{}",
      android::kHowToGetNativeKit);
}

// A relative path cannot be told from other words.
void add_folders(const BackendSpec& backend, Identifiers& identifiers) {
  identifiers.folders.push_back(std::filesystem::path(backend.library).parent_path());
  for (const std::string& library : backend.operator_libraries)
    identifiers.folders.push_back(std::filesystem::path(library).parent_path());
  for (const auto& [key, value] : backend.settings) {
    if (value.find('/') != std::string::npos) identifiers.folders.push_back(value);
  }
}

// Without a runner, nothing tells which clusters, sensors and backends there are.
void list_the_untried(Checklist& list) {
  for (const auto& [part, name] : {std::pair{CheckupPart::kCpus, "pinning"},
                                   {CheckupPart::kCpus, "clock"},
                                   {CheckupPart::kSensors, "sensors"},
                                   {CheckupPart::kBackends, "backends"}}) {
    list.begin(part);
    list.attempt(name, {}, {});
  }
}

}  // namespace

DoctorFindings examine_device(const DoctorRequest& request, Observer& observer) {
  const Nanoseconds start = now();
  Checkup checkup{request.runner.device.text(), describe_device(allowed_cpus())};
  Identifiers identifiers = own_identifiers();
  for (const BackendSpec& backend : request.backends) add_folders(backend, identifiers);
  Checklist list(observer, request.runner.timeout);
  RunnerChecks basics(list, request.runner, identifiers);
  basics.run();
  if (Runner* const runner = basics.runner()) {
    checkup.address = runner->address().text();
    checkup.device = runner->device();
    if (checkup.device->runs_linux_build) checkup.notes.push_back(linux_build_note());
    list.begin(CheckupPart::kCpus);
    check_pinning(list, *runner);
    check_clock(list, *runner);
    list.begin(CheckupPart::kSensors);
    checkup.sensors = check_sensors(list, *runner);
    list.begin(CheckupPart::kBackends);
    if (!basics.obstacle_to_models().empty()) list.give_up(basics.obstacle_to_models());
    check_backends(list, *runner, request.backends);
  } else {
    list_the_untried(list);
  }
  checkup.items = list.items();
  checkup.interrupted = list.was_interrupted();
  checkup.time = now() - start;
  return {checkup, anonymised(checkup, std::move(identifiers))};
}

}  // namespace nnlap
