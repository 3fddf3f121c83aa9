#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/system/device_info.h"

namespace nnlap::compat {

struct GoogleRow {
  std::string run_name;
  std::size_t family = 0;
  std::size_t repetition = 0;
  std::string aggregate;  // Empty for one repetition.
  std::int64_t iterations = 0;
  double real_time = 0;  // Nanoseconds, but a fraction in the row for "cv".
  double cpu_time = 0;
  double per_second = 0;
  std::string label;

  std::string name() const { return aggregate.empty() ? run_name : run_name + "_" + aggregate; }
  bool is_fraction() const { return aggregate == "cv"; }
};

struct GoogleReport {
  DeviceInfo device;
  std::vector<std::pair<std::string, std::string>> context;
  std::string unit;
  std::int64_t repetitions = 1;
  std::vector<GoogleRow> rows;

  // "console", "json" or "csv".
  std::string in_format(std::string_view format) const;
  std::string context_text() const;
};

}  // namespace nnlap::compat
