#pragma once

#include <filesystem>
#include <optional>

#include "core/base/folders.h"

namespace nnlap {

// Where cuts pass through as files. Removing a folder takes milliseconds on some disks, so while
// one of these lives, those that its thread makes later share its folder.
class CutFolder {
 public:
  CutFolder();
  CutFolder(const CutFolder&) = delete;
  CutFolder& operator=(const CutFolder&) = delete;
  ~CutFolder();

  // Makes the folder, if it is not there yet.
  std::filesystem::path path();

 private:
  CutFolder* owner_;  // The thread's outermost.
  std::optional<TemporaryFolder> folder_;
};

}  // namespace nnlap
