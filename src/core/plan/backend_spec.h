#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/element_type.h"

namespace nnlap {

// Stands for one thread on each CPU that the measurement may use.
inline constexpr int kAllThreads = 0;

// An engine and how to set it up: ENGINE[:VARIANT][,key=value]...
struct BackendSpec {
  std::string engine;
  std::string variant;  // Empty for the engine's default.
  std::optional<int> threads;
  std::optional<ElementType> precision;
  std::string library;                          // Another build of the engine.
  std::map<std::string, std::string> settings;  // The engine's own, from set.KEY=VALUE.
  std::string cpus;                             // As for --cpus; empty for all that are allowed.
  std::vector<std::string> operator_libraries;  // From ops=PATH, in the order given.

  int thread_count() const { return threads.value_or(1); }

  // "litert:xnnpack".
  std::string name() const;
  // In the form that parse_backend_spec reads.
  std::string text() const;

  bool operator==(const BackendSpec&) const = default;
};

// Checks the syntax and the keys, but not that the engine exists.
BackendSpec parse_backend_spec(std::string_view text);

// Every combination of the lists in `text`, such as xnnpack/builtin and threads=1/2/4. A path is
// not a list.
std::vector<BackendSpec> parse_backend_sweep(std::string_view text);

}  // namespace nnlap
