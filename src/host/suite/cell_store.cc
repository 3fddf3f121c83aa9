#include "host/suite/cell_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/plan/json_fields.h"
#include "host/files/recognition.h"
#include "host/history/documents.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStampFile = "command.txt";
constexpr const char* kEarlierFolder = "earlier";
constexpr const char* kPrintedFile = "output.txt";

// What a cell's command leaves, with the result last.
constexpr std::array kMeasuredFiles{"engine.log", "plan.json",  "trace.json",
                                    "graph.dot",  kPrintedFile, kCellResult};

std::string folder_of_try(const Cell& cell, std::size_t number) {
  return fmt::format("{}/try-{}", cell.folder, number);
}

void copy_measurement(const fs::path& from, const fs::path& to) {
  create_directories(to);
  for (const char* file : kMeasuredFiles) {
    if (exists(from / file)) {
      replace_file(to / file, [&](const fs::path& draft) { copy_file(from / file, draft); });
    } else {
      remove(to / file);
    }
  }
}

// The first of its lines that begins an error, or else how it ended.
std::string error_in(std::string_view printed, const std::string& how_it_ended) {
  constexpr std::string_view kMark = "error: ";
  for (const std::string_view line : tokens(printed, "\n")) {
    if (line.starts_with(kMark)) return std::string(line.substr(kMark.size()));
  }
  return "nnlap " + how_it_ended;
}

}  // namespace

std::vector<std::string> CellStore::command_for(const Cell& cell) const {
  std::vector<std::string> command = cell.arguments;
  const auto keep = [&](std::string_view option, std::string_view file) {
    command.push_back(fmt::format("--{}={}", option, (folder_ / cell.folder / file).string()));
  };
  keep("json", kCellResult);
  keep("log", "engine.log");
  if (cell.task == "run" || cell.task == "generate") return command;
  keep("trace", "trace.json");
  keep("dot", "graph.dot");
  if (std::ranges::none_of(
          command, [](const std::string& word) { return word.starts_with("--trace-limit"); }))
    command.emplace_back("--trace-limit=50000");
  if (cell.task == "profile") return command;
  keep("output", "plan.json");
  keep("costs", "costs");
  return command;
}

bool CellStore::is_unfinished() const {
  const std::optional<SuiteIndex> index = SuiteIndex::read(folder_);
  return index &&
         (!index->finished ||
          !std::ranges::all_of(index->cells, std::bind_front(&CellStore::has_result, this)));
}

std::optional<int> CellStore::stored_status(const Cell& cell) const {
  if (read_optional_text(folder_ / cell.folder / kStampFile) != stamp_of(cell)) return std::nullopt;
  return measured_status(cell.folder);
}

void CellStore::take(const Suite& suite, bool may_replace) {
  std::error_code failure;
  create_directories(folder_, failure);
  if (failure) throw usage_error("cannot create {}: {}", folder_.string(), failure.message());
  lock_ = FileDescriptor(::open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw usage_error("another suite is writing to {}", folder_.string());

  const std::optional<SuiteIndex> earlier = SuiteIndex::read(folder_);
  const fs::path report = folder_ / kSuiteReport;
  if (earlier ? exists(report) && !is_own_output(report) : !fs::is_empty(folder_))
    throw usage_error("{} has other files in it, which might be lost", folder_.string())
        .with_hint("name a new or empty folder with -o");
  if (earlier && !may_replace && earlier->suite != suite.path)
    throw usage_error("{} holds the results of {}", folder_.string(), earlier->suite)
        .with_hint("name a folder with -o");
  for (const char* file : {kSuiteIndex, kSuiteReport}) require_writable(folder_ / file);
}

std::optional<fs::path> CellStore::start(const Suite& suite, std::span<const Cell> cells,
                                         std::span<const Cell* const> waiting, bool resumes) {
  index_ = {.suite = suite.path, .finished = false};
  for (const Cell& cell : cells) index_.cells.push_back(cell.folder);

  SuiteIndex displaced = SuiteIndex::read(folder_).value_or(SuiteIndex{suite.path});
  std::set<std::string> standing(index_.cells.begin(), index_.cells.end());
  const std::set<std::string> listed(displaced.cells.begin(), displaced.cells.end());
  for (const Cell* cell : waiting) {
    standing.erase(cell->folder);
    if (!listed.contains(cell->folder)) displaced.cells.push_back(cell->folder);
  }
  index_.rechecks = displaced.rechecks;
  std::erase_if(index_.rechecks,
                [&](const auto& entry) { return !standing.contains(entry.first); });
  // A failure that a resumed suite tries again is not worth keeping.
  std::erase_if(displaced.cells, [&](const std::string& cell) {
    return standing.contains(cell) || !has_result(cell) || (resumes && !measured_status(cell));
  });
  const auto kept = displaced.cells.empty() ? std::nullopt : std::optional(set_aside(displaced));
  for (const Cell* cell : waiting) forget(*cell, !resumes);
  index_.write(folder_);
  return kept;
}

void CellStore::begin(const Cell& cell) const {
  create_directories(folder_ / cell.folder);
  remove_leftovers(folder_ / cell.folder);
  replace_file(folder_ / cell.folder / kStampFile, stamp_of(cell));
}

bool CellStore::lost_device(const Cell& cell) const {
  if (cell.name.device == "local") return false;
  // A device that was never reached leaves no result. A lost device is the document's error.
  return !has_result(cell.folder) ||
         json_fields::read_file(folder_ / cell.folder / kCellResult, limits::kDataBytes)
             .contains("error");
}

Cell CellStore::try_of(const Cell& cell, std::size_t number) {
  Cell again = cell;
  again.folder = folder_of_try(cell, number);
  return again;
}

std::optional<int> CellStore::status_of_try(const Cell& repeat) const {
  if (const std::optional<int> status = measured_status(repeat.folder)) return status;
  // A failure that the suite did not see to its end may be the interruption's doing.
  if (has_result(repeat.folder) && exists(folder_ / repeat.folder / kPrintedFile))
    return static_cast<int>(Fault::kEngine);
  return std::nullopt;
}

void CellStore::prepare_try(const Cell& repeat) const { remove_all(folder_ / repeat.folder); }

void CellStore::settle(const Cell& cell, const Recheck& recheck) {
  // If an earlier settling was cut short, the cell's result may no longer be the first.
  if (!has_result(folder_of_try(cell, 1)))
    copy_measurement(folder_ / cell.folder, folder_ / folder_of_try(cell, 1));
  if (recheck.stands != 1)
    copy_measurement(folder_ / folder_of_try(cell, recheck.stands), folder_ / cell.folder);
  index_.rechecks[cell.folder] = recheck;
  index_.write(folder_);
}

void CellStore::finish() {
  index_.finished = true;
  index_.write(folder_);
}

fs::path CellStore::set_aside(const SuiteIndex& earlier) const {
  std::uint64_t last = 0;
  create_directories(folder_ / kEarlierFolder);
  for (const fs::path& entry : fs::directory_iterator(folder_ / kEarlierFolder))
    last = std::max(last, parse_unsigned(entry.filename().string()).value_or(0));
  fs::path kept = folder_ / kEarlierFolder / std::to_string(last + 1);
  create_directory(kept);
  earlier.write(kept);
  for (const std::string& cell : earlier.cells) rename(folder_ / cell, kept / cell);
  if (exists(folder_ / kSuiteReport)) rename(folder_ / kSuiteReport, kept / kSuiteReport);
  return kept;
}

void CellStore::forget(const Cell& cell, bool with_costs) const {
  remove(folder_ / cell.folder / kCellResult);
  for (const char* file : kMeasuredFiles) remove(folder_ / cell.folder / file);
  for (std::size_t number = 1; number <= kMostTries; ++number)
    remove_all(folder_ / folder_of_try(cell, number));
  if (with_costs) remove_all(folder_ / cell.folder / "costs");
}

void CellStore::end(const Cell& cell, std::string_view printed,
                    const std::string& how_it_ended) const {
  replace_file(folder_ / cell.folder / kPrintedFile, printed);
  if (has_result(cell.folder)) return;
  Result result{.status = Status::kFailed,
                .error = engine_error("{}", error_in(printed, how_it_ended)),
                .label = cell.name.backend,
                .model = {.path = cell.model, .name = cell.name.model},
                .device = {.name = cell.name.device},
                .backend = {cell.name.backend.empty() ? BackendSpec{}
                                                      : parse_backend_spec(cell.name.backend)}};
  replace_file(folder_ / cell.folder / kCellResult, to_json(Findings{{std::move(result)}}));
}

Findings CellStore::read(const std::string& cell) const {
  return std::move(read_documents(std::array{(folder_ / cell / kCellResult).string()}).front());
}

bool CellStore::has_result(const std::string& cell) const {
  return exists(folder_ / cell / kCellResult);
}

std::optional<int> CellStore::measured_status(const std::string& cell) const {
  try {
    const Findings findings = read(cell);
    const auto is_ok = [](const Result& result) { return result.status == Status::kOk; };
    if (!std::ranges::all_of(cell_results(findings), is_ok)) return std::nullopt;
    return has_wrong_outputs(findings) ? 1 : 0;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string CellStore::stamp_of(const Cell& cell) {
  return fmt::format("nnlap {}\n{}\n\n{}", kVersion, join(cell.arguments, "\n"), cell.sources);
}

bool has_wrong_outputs(const Findings& findings) {
  return std::ranges::any_of(cell_results(findings), &Result::has_wrong_outputs);
}

}  // namespace nnlap
