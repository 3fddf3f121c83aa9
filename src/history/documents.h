#pragma once

#include "history/stored.h"

// Finds result documents in files and folders.
namespace nnlap {

// Each path is a file, a suite's folder, or a folder to search for result files. Throws if one
// holds none.
std::vector<StoredDocument> read_documents(std::span<const std::string> paths);

StoredDocument read_document(std::string_view json, std::string path);

// A suite's folder lists its cells in this file, so that those of an earlier suite do not count.
inline constexpr const char* kSuiteIndex = "suite.json";
inline constexpr const char* kCellResult = "result.json";

}  // namespace nnlap
