#include "core/base/folders.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "core/base/error.h"
#include "core/base/packages.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

// A temporary folder has two entries. The lock is on a file, since on NFS other machines do not see
// a lock on a folder.
constexpr const char* kLockEntry = "nnlap.lock";
constexpr const char* kWorkEntry = "nnlap.work";

fs::path from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Empty if there is no place for one.
fs::path chosen_cache_folder() {
  if (auto path = from_environment("NNLAP_CACHE"); !path.empty()) return path;
  if (const auto path = from_environment("XDG_CACHE_HOME"); !path.empty()) return path / "nnlap";
  const fs::path home = from_environment("HOME");
  // Android's shell has a home that it may not write to.
  if (access(home.c_str(), W_OK) != 0 && access(kAndroidShellFolder, W_OK) == 0)
    return fs::path(kAndroidShellFolder) / "nnlap-cache";
  return home.empty() ? home : home / ".cache/nnlap";
}

FileDescriptor open_lock(const fs::path& root) {
  return FileDescriptor(
      open((root / kLockEntry).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

// False, with errno at EWOULDBLOCK or ENOENT, if another process holds it or has removed it.
bool take_lock(const FileDescriptor& lock, const fs::path& root) {
  if (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return false;
  struct stat held{};
  struct stat named{};
  const bool is_current = fstat(lock.get(), &held) == 0 &&
                          stat((root / kLockEntry).c_str(), &named) == 0 &&
                          held.st_ino == named.st_ino;
  if (!is_current) errno = ENOENT;
  return is_current;
}

// The lock goes last, so that a removal that is cut short is finished by the next.
void remove_temporary(const fs::path& root, FileDescriptor lock) {
  std::error_code ignored;
  fs::remove_all(root / kWorkEntry, ignored);
  fs::remove(root / kLockEntry, ignored);
  lock = FileDescriptor();  // NFS keeps a folder for as long as a file of it is open.
  fs::remove(root, ignored);
}

}  // namespace

TemporaryFolder::~TemporaryFolder() {
  if (!path_.empty()) remove_temporary(path_.parent_path(), std::move(lock_));
}

const fs::path& TemporaryFolder::path() {
  const auto failure = [] {
    return errno_error(Fault::kEngine, "cannot create a temporary folder");
  };
  while (path_.empty()) {
    if (parent_.empty()) remove_leftovers(temporary_files_folder());
    std::string root = parent_.empty() ? temporary_files_folder() / "nnlap-tmp.XXXXXX"
                                       : parent_ / ".nnlap-tmp.XXXXXX";
    if (mkdtemp(root.data()) == nullptr) throw failure();
    FileDescriptor lock = open_lock(root);
    // Until it is locked, another process may take it for a leftover. Where the file system has no
    // locks, none can.
    if (!take_lock(lock, root) && (errno == EWOULDBLOCK || errno == ENOENT)) continue;
    const fs::path work = fs::path(root) / kWorkEntry;
    if (!lock || mkdir(work.c_str(), S_IRWXU) != 0) {
      const Error error = failure();
      remove_temporary(root, std::move(lock));
      throw Error(error);
    }
    path_ = work;
    lock_ = std::move(lock);
  }
  return path_;
}

void remove_leftovers(const fs::path& parent) {
  for (const char* pattern : {"nnlap-tmp.??????", ".nnlap-tmp.??????"}) {
    for (const fs::path& root : find_matches(parent, pattern)) {
      struct stat status{};
      if (lstat(root.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
          status.st_uid != geteuid())
        continue;
      if (FileDescriptor lock = open_lock(root); take_lock(lock, root))
        remove_temporary(root, std::move(lock));
    }
  }
}

void remove_leftovers() {
  remove_leftovers(temporary_files_folder());
  remove_leftovers(chosen_cache_folder());
}

fs::path cache_folder() {
  const fs::path folder = chosen_cache_folder();
  if (folder.empty()) {
    throw usage_error("there is no home folder to keep a cache in")
        .with_hint("set NNLAP_CACHE to a folder");
  }
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw usage_error("cannot create the cache folder {}: {}", folder.string(), failure.message())
        .with_hint("set NNLAP_CACHE to a folder that can be written");
  }
  return fs::absolute(folder);
}

bool stays_inside(const fs::path& relative) {
  const fs::path normal = relative.lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != "..";
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code unusable;
  return stays_inside(weakly_canonical(path, unusable).lexically_relative(canonical(folder)));
}

}  // namespace nnlap
