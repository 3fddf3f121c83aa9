#include "core/base/atomic_file.h"

#include <fcntl.h>

#include <cstdio>

#include "core/base/mapped_file.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

}  // namespace

Draft::Draft(fs::path output)
    : output_(std::move(output)),
      destination_(destination_of(output_)),
      is_stream_(is_stream(destination_)),
      folder_(is_stream_ ? fs::path() : destination_.parent_path()) {
  require_writable(output_);
  try {
    path_ = folder_.path() / "draft";
  } catch (const Error& error) {
    throw usage_error("cannot write {}: {}", output_.string(), error.message());
  }
}

FileDescriptor Draft::create() const {
  FileDescriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw cannot_write(output_);
  return file;
}

void Draft::commit() {
  if (is_stream_) {
    write_to_stream(output_, MappedFile(path_).bytes());
    return;
  }
  std::error_code ignored;
  if (const fs::file_status old = fs::status(destination_, ignored); fs::exists(old))
    fs::permissions(path_, old.permissions(), ignored);
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) throw cannot_write(output_);
}

void Draft::commit_for_now() {
  std::error_code failure;
  fs::create_hard_link(destination_, old_file(), failure);
  if (failure) fs::rename(destination_, old_file(), failure);  // FAT has no links.
  commit();
}

void Draft::take_back() noexcept {
  std::error_code there_was_none;
  fs::rename(old_file(), destination_, there_was_none);
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  Draft draft(path);
  write(draft.path());
  draft.commit();
}

void replace_file(const fs::path& path, std::string_view contents) {
  const auto bytes = std::as_bytes(std::span(contents));
  if (is_stream(path)) {
    write_to_stream(path, bytes);
    return;
  }
  Draft draft(path);
  if (const FileDescriptor file = draft.create(); !write_all(file.get(), bytes))
    throw cannot_write(path);
  draft.commit();
}

}  // namespace nnlap
