#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace nnlap {

// A read-only mapping of a whole regular file. Copies share the mapping, and pages cost memory
// only once read. The file must not shrink while it is mapped.
class MappedFile {
 public:
  MappedFile() = default;

  // Errors give the cause but not the path, which is the caller's context to add.
  explicit MappedFile(std::string path);

  // A mapping of `prefix` and then of this file again, which starts on the next multiple of
  // kPrefixAlignment.
  MappedFile behind(std::span<const std::byte> prefix) const;
  static constexpr std::size_t kPrefixAlignment = std::size_t{1} << 16U;  // The largest page.

  const std::string& path() const { return path_; }
  std::span<const std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::string path_;
  std::shared_ptr<const std::byte> data_;
  std::size_t size_ = 0;
};

}  // namespace nnlap
