#pragma once

#include <map>
#include <unordered_map>

#include "core/plan/kernel_profile.h"
#include "device/engine/litert/interpreter/graph_watch.h"

namespace nnlap::litert::classic {

// Profiles an interpreter, whose Python has no profiler. It stands in front of each node's kernel
// and reads the clock around it. A delegate that times its own operators, as XNNPACK does, reports
// them here too, and they then take the place of its partition.
class NodeTimer final : public Profiler {
 public:
  // Call after each allocation, which may make new nodes. The watch must have this profiler.
  void attach(const GraphWatch& watch);

  void begin_run();
  void clear() { profile_.runs.clear(); }
  KernelProfile finish() &&;

  void add(const char* tag, unsigned kind, std::uint64_t microseconds, std::int64_t position,
           std::int64_t graph) override;

 private:
  struct Hook {
    Registration::Invoke invoke = nullptr;
    Kernel whole;
    std::optional<std::size_t> kernel;  // Of `whole`, once that has been recorded.
    std::vector<std::size_t> inner_kernels;
  };
  // The call that is in progress. Loops and branches nest them.
  struct Call {
    Hook* hook = nullptr;
    std::size_t inner_count = 0;
    Nanoseconds inner_end = 0;
  };

  static Status timed_invoke(Context* context, Node* node);
  Status time(Context* context, Node* node);
  std::size_t add_kernel(Kernel kernel);

  std::map<std::pair<std::size_t, int>, Hook> hooks_;  // By subgraph and index.
  std::unordered_map<const Node*, Hook*> hook_of_;
  KernelProfile profile_;
  Nanoseconds run_start_ = 0;
  Call call_;
};

}  // namespace nnlap::litert::classic
