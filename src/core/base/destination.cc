#include "core/base/destination.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "core/base/file.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

bool is_descriptor(const fs::path& destination) {
  return fnmatch("/proc/*/fd/*", destination.c_str(), 0) == 0;
}

// Nothing unless it is a descriptor of this process.
std::optional<int> own_descriptor(const fs::path& destination) {
  std::error_code no_proc;
  const std::string own_folder = fs::canonical("/proc/self", no_proc) / "";
  if (!is_descriptor(destination) || !destination.string().starts_with(own_folder))
    return std::nullopt;
  const auto number = parse_integer(destination.filename().string());
  return number && std::in_range<int>(*number) ? static_cast<int>(*number) : -1;
}

// nnlap's own descriptors close on exec, so a descriptor with that flag was not inherited.
bool was_given_for_writing(int descriptor) {
  return fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

}  // namespace

fs::path destination_of(const fs::path& path) {
  constexpr int kMostLinks = 40;  // As in the kernel.
  fs::path at = fs::absolute(path);
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code failure;
    const fs::path folder = fs::weakly_canonical(at.parent_path(), failure);
    if (!failure) at = folder / at.filename();
    const fs::path target = fs::read_symlink(at, failure);
    if (failure || is_descriptor(at)) break;
    at = at.parent_path() / target;
  }
  return at;
}

bool is_stream(const fs::path& path) {
  const fs::path destination = destination_of(path);
  std::error_code absent;
  return is_descriptor(destination) || fs::is_other(destination, absent);
}

void write_to_stream(const fs::path& path, std::span<const std::byte> bytes) {
  const fs::path destination = destination_of(path);
  const std::optional<int> own = own_descriptor(destination);
  const FileDescriptor stream(own ? fcntl(*own, F_DUPFD_CLOEXEC, 0)
                                  : open(destination.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!stream || !write_all(stream.get(), bytes)) throw cannot_write(path);
}

void require_writable(const fs::path& path) {
  const fs::path destination = destination_of(path);
  if (const std::optional<int> own = own_descriptor(destination)) {
    if (was_given_for_writing(*own)) return;
    throw usage_error("cannot write {}: that descriptor is not open for writing", path.string());
  }
  struct stat status{};
  const bool exists = stat(destination.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || is_descriptor(destination))) throw cannot_write(path);
  if (S_ISDIR(status.st_mode) || !destination.has_filename())
    throw usage_error("cannot write '{}': it names a folder, not a file", path.string());
  if (exists && (status.st_mode & S_IWUSR) == 0)
    throw usage_error("cannot write {}: it is read-only", path.string());
  if ((exists && access(destination.c_str(), W_OK) != 0) ||
      (!is_stream(destination) && access(destination.parent_path().c_str(), W_OK) != 0))
    throw cannot_write(path);
}

Error cannot_write(const fs::path& path) {
  return errno_error(Fault::kUsage, fmt::format("cannot write {}", path.string()));
}

}  // namespace nnlap
