#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/engine/ort/api.h"

namespace nnlap::ort {

// Libraries of custom operators, from ops=PATH. They stay loaded.
class OperatorLibraries {
 public:
  // Throws if one cannot be loaded, or is not such a library.
  explicit OperatorLibraries(std::span<const std::string> paths);

  void add_to(const Api& api, SessionOptions* options) const;

 private:
  std::vector<SharedLibrary> libraries_;
};

}  // namespace nnlap::ort
