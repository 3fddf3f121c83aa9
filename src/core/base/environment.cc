#include "core/base/environment.h"

#include <cstdlib>
#include <utility>

namespace nnlap {
namespace {

std::recursive_mutex& environment_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

ScopedVariables::ScopedVariables(Values values)
    : lock_(environment_mutex()), swapped_(std::move(values)) {
  swap();
}

ScopedVariables::~ScopedVariables() { swap(); }

void ScopedVariables::swap() {
  for (auto& [name, value] : swapped_) {
    const char* const current = std::getenv(name.c_str());
    const auto wanted = std::exchange(
        value, current != nullptr ? std::optional<std::string>(current) : std::nullopt);
    wanted ? setenv(name.c_str(), wanted->c_str(), 1) : unsetenv(name.c_str());
  }
}

}  // namespace nnlap
