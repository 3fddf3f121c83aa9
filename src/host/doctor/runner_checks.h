#pragma once

#include "host/doctor/anonymity.h"
#include "host/doctor/checklist.h"

namespace nnlap {

// What every command needs of a runner, whatever the model: the lock, files there and back, and a
// worker's log and outputs.
class RunnerChecks {
 public:
  // The device's names are added to `identifiers` as they become known.
  RunnerChecks(Checklist& list, RunnerOptions options, Identifiers& identifiers);

  void run();

  // Null if it did not start.
  Runner* runner() { return runner_ ? &*runner_ : nullptr; }

  // Why no model could run, if none could.
  const std::string& obstacle_to_models() const { return obstacle_to_models_; }

 private:
  Symptom try_start();
  Symptom try_lock();
  Symptom try_exec();
  Symptom try_staging();
  Symptom try_log();
  Symptom try_outputs();

  Runner& started(std::optional<Runner>& runner);
  void choose_adb_device();
  void send_and_fetch(const std::filesystem::path& file, std::string_view contents);

  Checklist* list_;
  RunnerOptions options_;
  Identifiers* identifiers_;
  std::optional<Runner> runner_;
  // It stands for another nnlap at the lock. It also runs the programs, since a runner that has run
  // one has another folder and environment, which its later workers would inherit.
  std::optional<Runner> rival_;
  std::string obstacle_to_models_;
};

}  // namespace nnlap
