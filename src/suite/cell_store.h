#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "suite/suite.h"

namespace nnlap {

// A suite's output: a folder for each cell. A cell's command is written down before it starts, and
// its result appears all at once, so a kill at any moment loses no finished cell.
class CellStore {
 public:
  explicit CellStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }

  // The whole command, after the program's name.
  std::vector<std::string> command_for(const Cell& cell) const;

  // Its exit status, if this very command was measured to its end on this very model.
  std::optional<int> finished(const Cell& cell) const;

  // Takes the folder for these cells. Refuses one that another suite is using, or that has other
  // files.
  // Unless `may_replace`, it also refuses one that was made for another suite file.
  void open(const Suite& suite, std::span<const Cell> cells, bool may_replace);

  void begin(const Cell& cell) const;
  void forget(const Cell& cell, bool with_costs) const;

  // Keeps what its command printed. If that left no result, this becomes its error.
  void end(const Cell& cell, std::string_view printed, const std::string& how_it_ended) const;

  StoredDocument read(const Cell& cell) const;

 private:
  static std::string stamp_of(const Cell& cell);

  std::filesystem::path folder_;
  FileDescriptor lock_;
};

}  // namespace nnlap
