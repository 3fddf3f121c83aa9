#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/limits.h"

namespace nnlap {

// Sole owner of a file descriptor.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

// False, with errno set, if any of the bytes could not be written.
[[nodiscard]] bool write_all(int descriptor, std::span<const std::byte> bytes);

// The text of a small file that need not exist, such as one under /proc or /sys.
std::optional<std::string> read_optional_text(const std::filesystem::path& path);

// The text of a user's UTF-8 file, without its byte-order mark. Errors do not name the path.
std::string read_text(const std::filesystem::path& path,
                      limits::Limit size = limits::kSettingsBytes);

// The extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

// The one folder in which Android's shell may write files and run them.
inline constexpr const char* kAndroidShellFolder = "/data/local/tmp";

// TMPDIR, or else /tmp or what Android has in its place.
std::filesystem::path temporary_files_folder();

// A file in memory that vanishes with its last user, so that no kill leaves one behind. The
// user's other processes can open path() while this object lives. Where the system forbids that,
// as a retail phone does, it is a nameless file in the folder for temporary files.
class MemoryFile {
 public:
  explicit MemoryFile(const char* label);

  // Returns the offset at which `bytes` now stand, a multiple of `alignment`.
  std::size_t append(std::span<const std::byte> bytes, std::size_t alignment = 1);

  int descriptor() const { return file_.get(); }
  std::string path() const;

 private:
  FileDescriptor file_;
  std::size_t size_ = 0;
};

// The folder of the program or library that this code is part of, with links resolved.
std::filesystem::path program_folder();

}  // namespace nnlap
