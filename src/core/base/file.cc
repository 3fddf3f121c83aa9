#include "core/base/file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/mapped_file.h"
#include "core/base/text.h"
#include "core/base/time_limit.h"

namespace nnlap {
namespace {

std::string path_of(const FileDescriptor& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.get());
}

FileDescriptor create_in_memory(const char* label) {
  return FileDescriptor(memfd_create(label, MFD_CLOEXEC));
}

FileDescriptor create_nameless(const char* label) {
  std::string path = temporary_files_folder() / fmt::format("{}.XXXXXX", label);
  FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file) unlink(path.c_str());
  return file;
}

FileDescriptor create_for_sharing(const char* label) {
  static const bool kMemoryCanBeOpened = [] {
    const FileDescriptor trial = create_in_memory("nnlap-trial");
    return trial && FileDescriptor(open(path_of(trial).c_str(), O_RDONLY | O_CLOEXEC));
  }();
  return kMemoryCanBeOpened ? create_in_memory(label) : create_nameless(label);
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool write_all(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written < 0) throw_if_out_of_time();
    if (written > 0) bytes = bytes.subspan(written);
  }
  return true;
}

std::optional<std::string> read_optional_text(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

std::string read_text(const std::filesystem::path& path, limits::Limit size) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const MappedFile file(path);
  std::string_view text = as_text(file.bytes());
  size.require(text.size());
  if (text.find('\0') != std::string_view::npos) {
    throw usage_error("this is not UTF-8 text; it may be UTF-16").with_hint("save it as UTF-8");
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return std::string(text);
}

std::string extension_of(const std::filesystem::path& path) {
  return lowercase(path.extension().string());
}

std::filesystem::path temporary_files_folder() {
  if (const char* const chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0')
    return chosen;
  return access(kAndroidShellFolder, W_OK) == 0 ? kAndroidShellFolder : "/tmp";
}

MemoryFile::MemoryFile(const char* label) : file_(create_for_sharing(label)) {
  if (!file_) throw errno_error(Fault::kEngine, "cannot create a file in memory");
}

std::size_t MemoryFile::append(std::span<const std::byte> bytes, std::size_t alignment) {
  const std::size_t offset = round_up(size_, alignment);
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0 ||
      !write_all(file_.get(), bytes)) {
    throw errno_error(Fault::kEngine, "cannot write to a file in memory");
  }
  size_ = offset + bytes.size();
  return offset;
}

std::string MemoryFile::path() const { return path_of(file_); }

std::filesystem::path program_folder() {
  Dl_info own{};
  Dl_info program{};
  dladdr(reinterpret_cast<void*>(&program_folder), &own);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program);
  if (own.dli_fbase != program.dli_fbase)
    return std::filesystem::canonical(own.dli_fname).parent_path();
  // The kernel names no loader if the loader is what it started. /proc/self/exe is then that
  // loader.
  if (getauxval(AT_BASE) == 0 && program.dli_fname != nullptr)
    return std::filesystem::weakly_canonical(program.dli_fname).parent_path();
  // The program's file may have been replaced since, as when two commands stage one runner.
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace nnlap
