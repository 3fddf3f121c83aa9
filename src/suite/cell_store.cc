#include "suite/cell_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "base/atomic_file.h"
#include "base/text.h"
#include "base/version.h"
#include "history/documents.h"
#include "plan/json_fields.h"
#include "result/json.h"

namespace nnlap {
namespace {

constexpr const char* kStampFile = "command.txt";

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
  if (cell.task == "run") return command;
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

std::optional<int> CellStore::finished(const Cell& cell) const {
  if (read_optional_text(folder_ / cell.folder / kStampFile) != stamp_of(cell)) return std::nullopt;
  try {
    const std::vector<StoredResult> results = cells_of(std::array{read(cell)});
    if (std::ranges::count(results, Status::kOk, &StoredResult::status) < std::ssize(results))
      return std::nullopt;
    return std::ranges::count(results, "mismatch", &StoredResult::expect) == 0 ? 0 : 1;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CellStore::open(const Suite& suite, std::span<const Cell> cells, bool may_replace) {
  std::error_code failure;
  create_directories(folder_, failure);
  if (failure) throw usage_error("cannot create {}: {}", folder_.string(), failure.message());
  lock_ = FileDescriptor(::open(folder_.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw usage_error("another suite is writing to {}", folder_.string());
  const auto is_draft = [](const std::filesystem::path& entry) {
    return contains(entry.filename().string(), kSuiteIndex);
  };
  if (!exists(folder_ / kSuiteIndex) &&
      !std::ranges::all_of(std::filesystem::directory_iterator(folder_), is_draft))
    throw usage_error("{} has other files in it", folder_.string())
        .with_hint("name a new or empty folder with -o");

  if (!may_replace && exists(folder_ / kSuiteIndex)) {
    const std::string earlier = in_context((folder_ / kSuiteIndex).string(), [&] {
      return json_fields::field(json_fields::read_file(folder_ / kSuiteIndex), "suite",
                                json_fields::text_of);
    });
    if (earlier != suite.path)
      throw usage_error("{} holds the results of {}", folder_.string(), earlier)
          .with_hint("name a folder with -o");
  }

  json_fields::Json index{
      {"nnlap_suite", 1}, {"suite", suite.path.string()}, {"cells", json_fields::Json::array()}};
  for (const Cell& cell : cells) index["cells"].push_back(cell.folder);
  replace_file(folder_ / kSuiteIndex, json_fields::to_text(index));
}

void CellStore::begin(const Cell& cell) const {
  create_directories(folder_ / cell.folder);
  replace_file(folder_ / cell.folder / kStampFile, stamp_of(cell));
}

void CellStore::forget(const Cell& cell, bool with_costs) const {
  for (const char* file : {kCellResult, "plan.json", "trace.json", "graph.dot"})
    remove(folder_ / cell.folder / file);
  if (with_costs) remove_all(folder_ / cell.folder / "costs");
}

void CellStore::end(const Cell& cell, std::string_view printed,
                    const std::string& how_it_ended) const {
  replace_file(folder_ / cell.folder / "output.txt", printed);
  if (exists(folder_ / cell.folder / kCellResult)) return;
  Result result{.model = {.path = cell.model, .name = cell.name.model},
                .device = {.name = cell.name.device}};
  if (!cell.name.backend.empty()) result.backend.spec = parse_backend_spec(cell.name.backend);
  result.label = cell.name.backend;
  result.fail(engine_error("{}", error_in(printed, how_it_ended)));
  replace_file(folder_ / cell.folder / kCellResult, to_json(Findings{{std::move(result)}}));
}

StoredDocument CellStore::read(const Cell& cell) const {
  return std::move(
      read_documents(std::array{(folder_ / cell.folder / kCellResult).string()}).front());
}

std::string CellStore::stamp_of(const Cell& cell) {
  return fmt::format("nnlap {}\n{}\n\n{}", kVersion, join(cell.arguments, "\n"), cell.sources);
}

}  // namespace nnlap
