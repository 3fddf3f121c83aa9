#include "host/history/documents.h"

#include <algorithm>
#include <filesystem>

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

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (const fs::path index = folder / kSuiteIndex; exists(index)) {
    for (const std::string& cell : in_context(
             index.string(), [&] { return field(read_file(index), "cells", list_of(text_of)); })) {
      if (stays_inside(cell)) files.push_back(folder / cell / kCellResult);
    }
    return files;
  }
  std::vector<fs::path> entries{fs::directory_iterator(folder), {}};
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (is_directory(symlink_status(entry)))
      std::ranges::move(files_in(entry), std::back_inserter(files));
    if (is_regular_file(entry) && extension_of(entry) == ".json") files.push_back(entry);
  }
  return files;
}

}  // namespace

std::vector<fs::path> files_searched_for_results(const fs::path& path) {
  if (!is_directory(path)) return {path};
  std::vector<fs::path> files = files_in(path);
  if (exists(path / kSuiteIndex)) files.push_back(path / kSuiteIndex);
  return files;
}

std::vector<Findings> read_documents(std::span<const std::string> paths) {
  std::vector<Findings> documents;
  for (const std::string& path : paths) {
    const std::size_t before = documents.size();
    const bool is_folder = fs::is_directory(path);
    for (const fs::path& file : is_folder ? files_in(path) : std::vector<fs::path>{path}) {
      in_context(file.string(), [&] {
        if (is_folder && !exists(file)) {
          documents.push_back(unfinished_cell(file));
          return;
        }
        const std::string text = read_text(file, limits::kDataBytes);
        // Plans and traces may lie among a folder's results.
        if (auto findings = is_folder ? parse_if_findings(text) : parse_findings(text))
          documents.push_back(*std::move(findings));
      });
    }
    if (documents.size() == before) throw usage_error("{} holds no results", path);
  }
  return documents;
}

}  // namespace nnlap
