#include "core/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/file.h"

namespace nnlap {

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  // O_NONBLOCK, or a named pipe would hold us here until someone wrote to it.
  const FileDescriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw errno_error(Fault::kUsage, "cannot open");
  if (S_ISDIR(status.st_mode)) throw usage_error("this is a folder, not a file");
  if (!S_ISREG(status.st_mode)) throw usage_error("this is a pipe or a device, not a file");
  size_ = static_cast<std::size_t>(status.st_size);
  if (size_ == 0) return;

  void* const address = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw errno_error(Fault::kEngine, "cannot map the file into memory");
  data_.reset(static_cast<const std::byte*>(address),
              [address, size = size_](const std::byte*) { munmap(address, size); });
}

MappedFile MappedFile::behind(std::span<const std::byte> prefix) const {
  const std::size_t start = round_up(prefix.size(), kPrefixAlignment);
  MappedFile joined;
  joined.path_ = path_;
  joined.size_ = start + size_;
  // XNNPACK reads a little past the end of its weights.
  const std::size_t reserved = joined.size_ + kPrefixAlignment;
  void* const address = mmap(nullptr, reserved, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) throw errno_error(Fault::kEngine, "cannot map the file into memory");
  auto* const bytes = static_cast<std::byte*>(address);
  joined.data_.reset(bytes, [address, reserved](const std::byte*) { munmap(address, reserved); });
  copy_bytes(prefix, {bytes, start});

  const FileDescriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (mmap(bytes + start, size_, PROT_READ, MAP_PRIVATE | MAP_FIXED, file.get(), 0) == MAP_FAILED)
    throw errno_error(Fault::kEngine, "cannot map the file into memory");
  return joined;
}

}  // namespace nnlap
