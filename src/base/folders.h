#pragma once

#include <filesystem>

namespace nnlap {

// A folder of this object's own, made on first use and removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path();

 private:
  std::filesystem::path path_;
};

// Where results that are slow to make are kept between commands: $NNLAP_CACHE, or `nnlap` in the
// user's cache folder. It is created if need be.
std::filesystem::path cache_folder();

// Whether a relative path stays within the folder that it starts from, links aside.
bool stays_inside(const std::filesystem::path& relative);

// The same, once links are followed. The folder must exist.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace nnlap
