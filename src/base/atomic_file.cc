#include "base/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/file.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const fs::path& path) {
  return errno_error(Fault::kUsage, fmt::format("cannot write {}", path.string()));
}

fs::file_status status_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

fs::path target_of(const fs::path& path) {
  return fs::exists(status_of(path)) ? fs::canonical(path) : fs::absolute(path);
}

}  // namespace

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const fs::file_status old = status_of(path);
  if (fs::is_other(old)) {
    write(path);
    return;
  }
  const fs::path target = target_of(path);
  const fs::path draft = target.parent_path() / fmt::format(".nnlap-{}.tmp", getpid());
  try {
    write(draft);
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    if (std::rename(draft.c_str(), target.c_str()) != 0) throw cannot_write(path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void replace_file(const fs::path& path, std::string_view contents) {
  replace_file(path, [&](const fs::path& draft) {
    const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file || !write_all(file.get(), std::as_bytes(std::span(contents)))) {
      throw cannot_write(path);
    }
  });
}

void require_writable(const fs::path& path) {
  const fs::file_status status = status_of(path);
  if (fs::is_directory(status) || !path.has_filename()) {
    throw usage_error("cannot write '{}': it names a folder, not a file", path.string());
  }
  const fs::path needed = fs::is_other(status) ? path : target_of(path).parent_path() / "";
  if (access(needed.c_str(), W_OK) != 0) throw cannot_write(path);
}

void refuse_overwriting(std::span<const std::string> read, std::string_view what,
                        const std::string& written) {
  std::error_code absent;
  for (const std::string& path : read) {
    if (std::filesystem::equivalent(written, path, absent))
      throw usage_error("{} is {}, and would be overwritten", written, what);
  }
}

}  // namespace nnlap
