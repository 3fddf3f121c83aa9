#include "host/kit/kit_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>

#include "core/base/error.h"
#include "core/base/interrupt.h"

namespace nnlap {

namespace fs = std::filesystem;

KitLock::KitLock(fs::path kit, KitObserver& observer) : kit_(std::move(kit)) {
  constexpr Nanoseconds kBetweenTries = 100 * kMillisecond;
  std::error_code told_by_open;
  create_directories(kit_.parent_path(), told_by_open);
  lock_ = FileDescriptor(open(beside("lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock_) {
    throw errno_error(Fault::kUsage, "cannot make a kit in " + kit_.parent_path().string())
        .with_hint("set NNLAP_KITS to a folder that can be written");
  }
  // Any other failure means that the file system has no locks, and then there is no waiting.
  const auto is_held = [&] {
    return flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  if (is_held()) {
    observer.on_kit(fmt::format("waiting for another nnlap, which is making the {} kit",
                                kit_.filename().string()));
    while (is_held()) wait_until_readable(-1, kBetweenTries);
  }
  // The last holder may have been killed between its two renames.
  if (exists(beside("old")) && !exists(kit_)) rename(beside("old"), kit_);
}

void KitLock::replace_with(const fs::path& draft) const {
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, kit_.c_str(), RENAME_EXCHANGE) == 0) return;
  // Either there is no kit yet, or the file system cannot exchange two names, as NFS cannot.
  remove_all(beside("old"));
  if (exists(symlink_status(kit_))) rename(kit_, beside("old"));
  rename(draft, kit_);
  remove_all(beside("old"));
}

fs::path KitLock::beside(std::string_view suffix) const {
  return kit_.parent_path() / fmt::format(".{}.{}", kit_.filename().string(), suffix);
}

}  // namespace nnlap
