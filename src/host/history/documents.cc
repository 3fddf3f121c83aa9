#include "host/history/documents.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/folders.h"
#include "host/history/decoding.h"
#include "host/result/document.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using namespace json_fields;  // NOLINT(google-build-using-namespace)

StoredDocument unfinished_cell(const fs::path& file) {
  const Json result{{"status", name_of(Status::kInterrupted)},
                    {"model", {{"name", file.parent_path().filename().string()}}}};
  return take_document({{"schema", document::kSchema}, {"results", Json::array({result})}}, file);
}

// Models that differ but have one name, such as */model.onnx, go by their paths.
void tell_models_apart(std::span<StoredDocument> documents) {
  struct Seen {
    std::set<std::string> paths;
    std::set<std::string> hashes;
  };
  std::map<std::string, Seen> seen;
  for (const StoredDocument& stored : documents) {
    for (const StoredResult& result : stored.results) {
      seen[result.cell.model].paths.insert(result.path);
      seen[result.cell.model].hashes.insert(result.circumstances.at("model's hash"));
    }
  }
  for (StoredDocument& stored : documents) {
    for (StoredResult& result : stored.results) {
      const std::string file = fs::path(result.path).filename();
      const auto& [paths, hashes] = seen[result.cell.model];
      if (paths.size() > 1 && hashes.size() > 1 && result.cell.model.starts_with(file))
        result.cell.model.replace(0, file.size(), result.path);
    }
  }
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

StoredDocument read_document(std::string_view json, std::string path) {
  StoredDocument stored = take_document(parse(json), std::move(path));
  tell_models_apart({&stored, 1});
  return stored;
}

std::vector<StoredDocument> read_documents(std::span<const std::string> paths) {
  std::vector<StoredDocument> documents;
  for (const std::string& path : paths) {
    const std::size_t before = documents.size();
    const bool is_folder = fs::is_directory(path);
    for (const fs::path& file : is_folder ? files_in(path) : std::vector<fs::path>{path}) {
      in_context(file.string(), [&] {
        if (is_folder && !exists(file)) {
          documents.push_back(unfinished_cell(file));
          return;
        }
        // Plans and traces may lie among the results.
        if (Json json = read_file(file, limits::kDataBytes); !is_folder || is_result_document(json))
          documents.push_back(take_document(std::move(json), file));
      });
    }
    if (documents.size() == before) throw usage_error("{} holds no results", path);
  }
  tell_models_apart(documents);
  return documents;
}

}  // namespace nnlap
