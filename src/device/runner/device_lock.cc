#include "device/runner/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace nnlap {
namespace {

// Not under TMPDIR, which differs between users and between a cluster's jobs.
std::string lock_path() {
  if (const char* const chosen = std::getenv("NNLAP_LOCK")) return chosen;
  return (access(kAndroidShellFolder, W_OK) == 0 ? kAndroidShellFolder : "/tmp") +
         std::string("/nnlap.lock");
}

}  // namespace

bool DeviceLock::try_to_take() {
  constexpr int kHow = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t kForAll = 0644;
  if (!file_) {
    // In /tmp, the kernel refuses O_CREAT on another user's file.
    file_ = FileDescriptor(open(lock_path().c_str(), kHow | O_CREAT | O_EXCL, kForAll));
    if (file_) {
      fchmod(file_.get(), kForAll);
    } else {
      file_ = FileDescriptor(open(lock_path().c_str(), kHow));
    }
  }
  return flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace nnlap
