#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/tensor/shape.h"

// What an engine's own profiler tells, in the engine's own terms.
namespace nnlap {

// A node of the graph that the engine really ran, after fusing and rewriting the model's.
struct Kernel {
  std::string name;  // Empty if the engine gives none.
  std::string type;
  std::string implementation;
  std::size_t segment = 0;
  std::size_t graph = 0;
  std::optional<std::size_t> node;  // The operator's index in `graph`, if the engine tells.
  bool inserted = false;            // The engine added it, to change a layout or a type.
  bool fallback = false;            // The delegate left it to the engine's own kernels.
  std::optional<Shape> output_shape;
  std::optional<double> multiply_accumulates;
  std::optional<std::size_t> unnamed_node;  // As `node`, but not counting Constant operators.
  std::string absorbed_name;                // Of a node that seems to have been fused into it.
  std::optional<std::size_t>
      serial;  // Rises in the model's order, where the order of running need not.
};

struct KernelCall {
  std::size_t kernel = 0;
  Nanoseconds start = 0;  // From the start of its run.
  Nanoseconds duration = 0;
  bool start_is_known = true;  // Otherwise it is taken to follow the call before.
};

struct ProfiledRun {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::vector<KernelCall> calls;  // In the order in which they began.
};

struct KernelProfile {
  enum class Source : std::uint8_t {
    kEachRun,    // A session gives the calls; the runs' own times are the measuring loop's.
    kMeans,      // As above, but one run stands for all, with the mean of each time.
    kOwnPass,    // The engine timed each kernel apart, and a run is their sum.
    kOwnProgram  // Another program made runs of its own, and timed them.
  };

  Source source = Source::kEachRun;
  std::vector<Kernel> kernels;
  std::vector<ProfiledRun> runs;
  std::string caveat;             // For the user.
  Nanoseconds resolution = 1000;  // The step of the coarsest clock that timed a kernel.
};

}  // namespace nnlap
