#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/result/findings.h"

// Finds result documents in files and folders.
namespace nnlap {

// Where a document was found.
struct DocumentOrigin {
  std::filesystem::path file;
  std::filesystem::path suite;  // The folder of the suite that lists it, if one does.
};

struct StoredResults {
  std::vector<Findings> documents;
  std::vector<DocumentOrigin> origins;  // One for each.
};

// Each path is a file, a suite's folder, or a folder to search for result files. Throws if a path
// holds no results.
StoredResults read_stored_results(std::span<const std::string> paths);
std::vector<Findings> read_documents(std::span<const std::string> paths);

// The files that read_documents opens for this path, whether or not they turn out to be results.
std::vector<std::filesystem::path> files_searched_for_results(const std::filesystem::path& path);

// A suite's folder lists its cells in this file, so that those of an earlier suite do not count.
inline constexpr const char* kSuiteIndex = "suite.json";
inline constexpr const char* kCellResult = "result.json";

}  // namespace nnlap
