#pragma once

#include "host/request/request.h"

namespace nnlap {

// Another program, staged, pinned and traced as a measurement would be.
struct ExecRequest {
  RunRequest common;  // Only its device, cooling and observer.
  std::vector<std::string> command;
  std::vector<std::string> pushed;
  std::vector<std::string> compiled;  // Models, each of which arrives as STEM.vmfb.
  BackendSpec compiler{"iree"};       // Its settings are the compiler's flags.
  std::vector<std::string> pulled;
  std::map<std::string, std::string> environment;

  bool tracy = false;
  int own_port = 8086;
  int device_port = 8086;
  std::string capture;  // A file to capture into.
  std::string capture_tool;
};

// Returns the program's exit status, or 128 and the signal that ended it. `on_start` is called once
// all is staged.
int exec_on_device(const ExecRequest& request, Notices& notices,
                   const std::function<void()>& on_start);

}  // namespace nnlap
