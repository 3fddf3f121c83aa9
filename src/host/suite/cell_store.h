#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "host/suite/index.h"
#include "host/suite/suite.h"

namespace nnlap {

inline constexpr const char* kSuiteReport = "report.html";

// Matches the name of any cell's folder.
inline constexpr const char* kCellFolderPattern =
    "*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]";

// A suite's output: a folder for each cell. A cell's command is written down before it starts, and
// its result appears all at once, so a kill at any moment loses no finished cell.
//
// The calls come in this order: take; start; begin and end for each cell; for a cell that is
// measured again, prepare_try, begin and end for each try, and then settle; finish.
class CellStore {
 public:
  explicit CellStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }

  // Whether a suite was started here, and was cut short.
  bool is_unfinished() const;

  // Its exit status, if this very command was measured to its end from these very sources.
  std::optional<int> stored_status(const Cell& cell) const;

  // Refuses a folder that another suite is using, or whose files nnlap did not write. Unless
  // `may_replace`, it also refuses one that was made for another suite file.
  void take(const Suite& suite, bool may_replace);

  // Lists `cells` in the index, and makes room for those that are `waiting`. Results that this
  // displaces move to a new folder under earlier/, which is returned.
  std::optional<std::filesystem::path> start(const Suite& suite, std::span<const Cell> cells,
                                             std::span<const Cell* const> waiting, bool resumes);

  // The whole command, after the program's name.
  std::vector<std::string> command_for(const Cell& cell) const;

  void begin(const Cell& cell) const;

  // Whether the cell's command, which has failed, got no further for want of its device.
  bool lost_device(const Cell& cell) const;

  // Keeps what its command printed. If that left no result, this becomes its error.
  void end(const Cell& cell, std::string_view printed, const std::string& how_it_ended) const;

  // The cell as it is measured again, in a folder within its own.
  static Cell try_of(const Cell& cell, std::size_t number);

  // The exit status of a try that has finished, even in an earlier run of the suite.
  std::optional<int> status_of_try(const Cell& repeat) const;

  // Clears away what is left of a try that was cut short.
  void prepare_try(const Cell& repeat) const;

  // Makes the try that stands the cell's result, and records the recheck. Every try is kept.
  void settle(const Cell& cell, const Recheck& recheck);

  const std::map<std::string, Recheck>& rechecks() const { return index_.rechecks; }

  // The next suite here will measure afresh.
  void finish();

  Findings read(const Cell& cell) const { return read(cell.folder); }

 private:
  static std::string stamp_of(const Cell& cell);

  Findings read(const std::string& cell) const;
  bool has_result(const std::string& cell) const;
  std::optional<int> measured_status(const std::string& cell) const;
  std::filesystem::path set_aside(const SuiteIndex& earlier) const;
  void forget(const Cell& cell, bool with_costs) const;

  std::filesystem::path folder_;
  FileDescriptor lock_;
  SuiteIndex index_;
};

// Whether the outputs of a cell failed the check, or differ from what was expected.
bool has_wrong_outputs(const Findings& findings);

}  // namespace nnlap
