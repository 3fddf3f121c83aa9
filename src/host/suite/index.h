#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nnlap {

// The suite.json of a folder of results. docs/suites.md gives the format.
struct SuiteIndex {
  std::string suite;
  std::vector<std::string> cells;  // The names of their folders.
  bool finished = true;

  // Nothing if the folder has none, or has another program's file of that name.
  static std::optional<SuiteIndex> read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

}  // namespace nnlap
