#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace nnlap {

// It takes two clear repeats in a row to outvote the first measurement.
inline constexpr std::size_t kMostTries = 3;

// How a cell that seemed slower was measured again. Its first measurement is try 1.
struct Recheck {
  std::size_t tries = 0;
  std::size_t stands = 1;  // The try that is the cell's result.
  bool cleared = false;
};

// The suite.json of a folder of results. docs/suites.md gives the format.
struct SuiteIndex {
  std::string suite;
  std::vector<std::string> cells;  // The names of their folders.
  bool finished = true;
  std::map<std::string, Recheck> rechecks;  // By the cell's folder.

  // Nothing if the folder has none, or has another program's file of that name.
  static std::optional<SuiteIndex> read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;
};

}  // namespace nnlap
