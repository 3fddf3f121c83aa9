#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "core/base/destination.h"
#include "core/base/file.h"
#include "core/base/folders.h"

namespace nnlap {

// The next contents of an output. They are written at path(), and commit() then replaces the file
// all at once: a reader, a crash or a full disk leaves the old file or the new one, never a part. A
// stream gets a copy. Without a commit, the draft is discarded.
class Draft {
 public:
  // Refuses what require_writable does.
  explicit Draft(std::filesystem::path output);

  const std::filesystem::path& path() const { return path_; }

  // Makes an empty file at path().
  FileDescriptor create() const;

  void commit();

  // As commit(), for a file that is still growing: take_back() restores the replaced file.
  void commit_for_now();
  void take_back() noexcept;

 private:
  std::filesystem::path old_file() const { return path_.string() + ".old"; }

  std::filesystem::path output_;  // As the user wrote it.
  std::filesystem::path destination_;
  bool is_stream_;
  TemporaryFolder folder_;
  std::filesystem::path path_;
};

// Commits the draft that `write` makes at the path it is given.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace nnlap
