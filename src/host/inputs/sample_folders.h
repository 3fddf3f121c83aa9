#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/limits.h"
#include "core/base/notices.h"
#include "host/inputs/file_kind.h"

// Which of a folder's files are its samples. They lie in the folder itself or, in a tree of class
// folders, anywhere under its subfolders. docs/tensors.md has the rules.
namespace nnlap {

inline constexpr limits::Limit kFolderEntries{2'000'000, "files in a folder of samples"};

struct SampleList {
  std::filesystem::path folder;    // Empty for a lone file, whose name is then its path.
  std::vector<std::string> names;  // Within the folder, in natural order.
  FileKind kind = FileKind::kUnknown;
  std::vector<std::string> class_folders;  // With those that are empty. None unless it is a tree.

  std::filesystem::path path_of(std::size_t file) const { return folder / names[file]; }
};

// The samples at a path: itself, or what it holds if it is a folder of samples. The file `labels`
// is never one of a folder's samples.
SampleList list_samples(const std::filesystem::path& path, const std::filesystem::path& labels,
                        Notices& notices);

// As list_samples, but in any order, and with no names if the folder cannot be used.
SampleList peek_at_samples(const std::filesystem::path& path);

// Whether a new file, at this path within the folder, would be read as one of its samples.
bool would_be_sample(const std::filesystem::path& folder, const std::filesystem::path& name);

}  // namespace nnlap
