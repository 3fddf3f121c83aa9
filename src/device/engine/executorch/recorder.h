#pragma once

#include <map>

#include "core/model/pte/program.h"
#include "device/engine/executorch/plugin/calls.h"
#include "device/engine/kernel_table.h"

namespace nnlap::executorch {

// Makes a profile of the plug-in's events. A program keeps no operator's name, so a kernel is named
// by its kind and its place among those of that kind, as "Convolution #2".
class Recorder {
 public:
  explicit Recorder(const pte::Method& method) : method_(&method) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() = default;

  EtListener listener();

  // Events are dropped until the first call.
  void start_run() { profile_.runs.emplace_back(); }
  KernelProfile finish();

 private:
  void add(const EtEvent& event);
  Kernel describe(const EtEvent& event);

  const pte::Method* method_;
  KernelProfile profile_;
  KernelTable kernels_{profile_};
  std::map<std::string, int> counts_;  // By kind.
};

}  // namespace nnlap::executorch
