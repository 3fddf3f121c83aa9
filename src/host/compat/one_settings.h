#pragma once

#include <map>
#include <optional>
#include <string>

#include "host/workload/workload.h"

namespace nnlap::compat {

// onert's settings: the environment's, and then a package's own.
class OneSettings {
 public:
  OneSettings() = default;  // For a tool that does not run through onert.
  explicit OneSettings(const Workload& workload);

  bool apply() const { return apply_; }

  std::optional<std::string> find(const std::string& key) const;
  bool has_any() const;  // That chooses how to compute.
  bool is_on(const std::string& key) const;
  std::optional<int> find_number(const std::string& key) const;

  // What follows the prefix, and its value.
  std::map<std::string, std::string> starting_with(std::string_view prefix) const;

 private:
  std::map<std::string, std::string> values_;
  bool apply_ = false;
};

}  // namespace nnlap::compat
