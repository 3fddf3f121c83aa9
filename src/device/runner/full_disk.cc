#include "device/runner/full_disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "core/base/file.h"

namespace nnlap {
namespace {

// Only writing finds a quota too. Returns errno, or 0.
int try_to_write(const std::filesystem::path& folder) {
  constexpr std::size_t kTrialBytes = 1U << 16U;
  const std::filesystem::path path = folder / "room";
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const int failure =
      file && write_all(file.get(), std::vector<std::byte>(kTrialBytes)) ? 0 : errno;
  unlink(path.c_str());
  return failure;
}

}  // namespace

Error blame_full_disk(const Error& error, const std::filesystem::path& folder) {
  const int failure = try_to_write(folder);
  if (failure != ENOSPC && failure != EDQUOT) return error;
  const std::string action = "cannot write the engine's profile in " + folder.string();
  errno = failure;
  return errno_error(Fault::kEngine, action);
}

}  // namespace nnlap
