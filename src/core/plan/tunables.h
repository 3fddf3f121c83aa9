#pragma once

#include <span>

#include "core/plan/backend_spec.h"

namespace nnlap {

// One value of an engine's own setting that changes how the engine works, and not what it
// computes. It loads no code and writes no file. The planner tries these, and a plan may have them
// without being trusted.
struct Tunable {
  std::string_view backend;  // As BackendSpec::name() gives it.
  std::string_view key;
  std::string_view value;
  bool needs_threads = false;  // With one thread it changes nothing.
};

// Those that are likeliest to gain come first.
std::span<const Tunable> tunables();

BackendSpec without_tunables(BackendSpec backend);

}  // namespace nnlap
