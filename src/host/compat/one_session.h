#pragma once

#include <optional>
#include <string>

#include "host/compat/one_settings.h"
#include "host/files/footprint.h"
#include "host/request/request.h"
#include "host/result/result.h"

namespace nnlap::compat {

// A request, placed as onert's settings would place it.
class OneSession {
 public:
  // The files that the constructor reads or writes under these settings, and those of measure().
  static void add_scheduler_paths(Footprint& footprint, const OneSettings& settings);
  static void add_record_paths(Footprint& footprint, const OneSettings& settings);

  // Constructing may measure, to find the scheduler's costs and to race its best placements.
  OneSession(RunRequest request, const Workload& workload, OneSettings settings,
             const std::string& default_backend);

  const RunRequest& request() const { return request_; }
  const std::optional<BackendSpec>& backend() const { return backend_; }

  // BACKENDS, but with no accelerator's name for what ran on the CPU.
  const std::string& backend_names() const { return names_; }

  // Also writes the graph and the trace, if the settings ask for them.
  Result measure() const;

 private:
  PlanRequest planning(std::vector<BackendSpec> backends) const;
  void profile_next(const std::vector<BackendSpec>& backends);
  void schedule(const std::vector<BackendSpec>& backends, Executor executor);

  RunRequest request_;
  OneSettings settings_;
  std::optional<BackendSpec> backend_;
  std::string names_;
};

}  // namespace nnlap::compat
