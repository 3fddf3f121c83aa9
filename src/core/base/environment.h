#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace nnlap {

// Changes environment variables for as long as it lives. Engines read settings there, and the
// process may be an application's, whose later children must not inherit them.
class ScopedVariables {
 public:
  using Values = std::map<std::string, std::optional<std::string>>;  // No value unsets a variable.

  explicit ScopedVariables(Values values);
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables();

 private:
  void swap();

  std::scoped_lock<std::recursive_mutex> lock_;
  Values swapped_;
};

}  // namespace nnlap
