#pragma once

#include <filesystem>

#include "core/base/file.h"

namespace nnlap {

// A folder of this object's own, made on first use and removed with all that it holds. The process
// holds a lock on it meanwhile, by which remove_leftovers tells it from one whose owner was killed.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;  // In TMPDIR.
  // Hidden in `parent`, so that a file can be renamed from it into that folder.
  explicit TemporaryFolder(std::filesystem::path parent) : parent_(std::move(parent)) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path();

 private:
  std::filesystem::path parent_;
  std::filesystem::path path_;
  FileDescriptor lock_;
};

// Removes the temporary folders that this user's dead processes left in `parent`. It never fails.
void remove_leftovers(const std::filesystem::path& parent);

// Removes such leftovers from TMPDIR and from the cache.
void remove_leftovers();

// Where results that are slow to make are kept between commands: $NNLAP_CACHE, or `nnlap` in the
// user's cache folder. It is created if need be.
std::filesystem::path cache_folder();

// Whether a relative path stays within the folder that it starts from, links aside.
bool stays_inside(const std::filesystem::path& relative);

// Whether `path` is within `folder` once links are followed. The folder must exist.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace nnlap
