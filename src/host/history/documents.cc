#include "host/history/documents.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <filesystem>
#include <thread>

#include "core/base/folders.h"
#include "core/plan/json_fields.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using namespace json_fields;  // NOLINT(google-build-using-namespace)

Findings unfinished_cell(const fs::path& file) {
  return {{Result{.status = Status::kInterrupted,
                  .model = {.name = file.parent_path().filename()},
                  .device = {.name = ""},
                  .verbatim = {.check_status = "", .lacks_seed = true}}}};
}

std::vector<DocumentOrigin> files_in(const fs::path& folder) {
  std::vector<DocumentOrigin> files;
  if (const fs::path index = folder / kSuiteIndex; exists(index)) {
    for (const std::string& cell : in_context(
             index.string(), [&] { return field(read_file(index), "cells", list_of(text_of)); })) {
      if (stays_inside(cell)) files.push_back({folder / cell / kCellResult, folder});
    }
    return files;
  }
  std::vector<fs::path> entries{fs::directory_iterator(folder), {}};
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (is_directory(symlink_status(entry)))
      std::ranges::move(files_in(entry), std::back_inserter(files));
    if (is_regular_file(entry) && extension_of(entry) == ".json") files.push_back({entry});
  }
  return files;
}

// A file that may hold a result, and what came of reading it.
struct Lookup {
  DocumentOrigin origin;
  bool is_in_folder = false;
  std::optional<Findings> findings;
  std::exception_ptr failure;

  std::optional<Findings> read() const {
    if (is_in_folder && !exists(origin.file)) return unfinished_cell(origin.file);
    const std::string text = read_text(origin.file, limits::kDataBytes);
    // Plans and traces may lie among a folder's results.
    return is_in_folder ? parse_if_findings(text) : parse_findings(text);
  }
};

// A year of nights is thousands of files, and parsing them is nearly all of a report's time.
void read_side_by_side(std::span<Lookup> lookups) {
  constexpr std::size_t kMostThreads = 8;
  constexpr std::size_t kFilesWorthAThread = 32;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < lookups.size(); i = next++) {
      Lookup& lookup = lookups[i];
      try {
        lookup.findings = in_context(lookup.origin.file.string(), [&] { return lookup.read(); });
      } catch (...) {
        lookup.failure = std::current_exception();
      }
    }
  };
  const auto threads = std::min<std::size_t>(
      {std::thread::hardware_concurrency(), kMostThreads, lookups.size() / kFilesWorthAThread});
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) others.emplace_back(work);
  work();
}

}  // namespace

std::vector<fs::path> files_searched_for_results(const fs::path& path) {
  if (!is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (DocumentOrigin& origin : files_in(path)) files.push_back(std::move(origin.file));
  if (exists(path / kSuiteIndex)) files.push_back(path / kSuiteIndex);
  return files;
}

StoredResults read_stored_results(std::span<const std::string> paths) {
  std::vector<Lookup> lookups;
  std::vector<std::size_t> ends;  // Of each path's lookups.
  for (const std::string& path : paths) {
    const bool is_folder = fs::is_directory(path);
    for (DocumentOrigin& origin : is_folder ? files_in(path) : std::vector<DocumentOrigin>{{path}})
      lookups.push_back({std::move(origin), is_folder});
    ends.push_back(lookups.size());
  }
  read_side_by_side(lookups);

  StoredResults stored;
  for (std::size_t path = 0, next = 0; path < paths.size(); ++path) {
    const std::size_t before = stored.documents.size();
    for (; next < ends[path]; ++next) {
      Lookup& lookup = lookups[next];
      if (lookup.failure) std::rethrow_exception(lookup.failure);
      if (!lookup.findings) continue;
      stored.documents.push_back(*std::move(lookup.findings));
      stored.origins.push_back(std::move(lookup.origin));
    }
    if (stored.documents.size() == before) throw usage_error("{} holds no results", paths[path]);
  }
  return stored;
}

std::vector<Findings> read_documents(std::span<const std::string> paths) {
  return read_stored_results(paths).documents;
}

}  // namespace nnlap
