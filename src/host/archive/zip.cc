#include "host/archive/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/random.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <fstream>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/limits.h"
#include "core/base/text.h"

// libarchive salts encrypted archives with arc4random_buf, which alone would make nnlap need glibc
// 2.36. The linker sends those calls here.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chooses the name.
extern "C" void __wrap_arc4random_buf(void* buffer, std::size_t size) {
  if (getentropy(buffer, size) != 0) std::abort();
}

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceSize = 1U << 18U;

// libarchive converts names to the thread's locale, which is otherwise ASCII.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(utf8_locale())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  // Null on a system that lacks it, which leaves the thread's locale as it is.
  static locale_t utf8_locale() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

void free_archive(archive* zip) { archive_free(zip); }

std::string_view cause_in(archive* zip) {
  const char* const cause = archive_error_string(zip);
  return cause != nullptr ? cause : "it ends too soon";
}

}  // namespace

ZipReader::Cursor::Cursor(const MappedFile& file) : archive_(archive_read_new(), free_archive) {
  archive_read_support_format_zip_seekable(get());
  if (archive_read_open_memory2(get(), file.bytes().data(), file.bytes().size(), kPieceSize) !=
      ARCHIVE_OK) {
    throw usage_error("cannot open it as a zip archive: {}", cause_in(get()))
        .with_hint("it may be truncated; download or copy it again");
  }
}

archive_entry* ZipReader::Cursor::advance() {
  const Utf8Locale locale;
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(get(), &header);
  if (status == ARCHIVE_EOF) return nullptr;
  if (status != ARCHIVE_OK) throw usage_error("the archive is damaged: {}", cause_in(get()));
  if (archive_entry_pathname(header) == nullptr)
    throw usage_error("the archive is damaged: an entry has no name");
  ++passed_;
  return header;
}

ZipReader::ZipReader(const fs::path& path) : file_(path) {
  if (file_.bytes().empty()) throw usage_error("the file is empty");
  cursor_ = Cursor(file_);
  std::uint64_t unpacked = 0;
  while (archive_entry* const header = cursor_.advance()) {
    limits::kArchiveEntries.require(cursor_.passed());
    const auto size = static_cast<std::uint64_t>(archive_entry_size(header));
    limits::kUnpackedBytes.require(size);
    limits::kUnpackedBytes.require(unpacked += size);
    std::string name = archive_entry_pathname(header);
    std::ranges::replace(name, '\\', '/');
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    entries_.push_back({cursor_.passed() - 1, std::move(name), size});
  }
}

void ZipReader::read(const Entry& entry,
                     const std::function<void(std::span<const std::byte>)>& take) const {
  if (cursor_.passed() > entry.index) cursor_ = Cursor(file_);
  while (cursor_.passed() <= entry.index) {
    archive_entry* const header = cursor_.advance();
    if (header == nullptr) throw usage_error("cannot read '{}': the archive changed", entry.name);
    if (cursor_.passed() > entry.index && archive_entry_is_encrypted(header) != 0)
      throw usage_error("cannot read '{}': it is encrypted", entry.name);
  }
  std::vector<std::byte> piece(kPieceSize);
  std::uint64_t total = 0;
  while (const la_ssize_t size = archive_read_data(cursor_.get(), piece.data(), piece.size())) {
    if (size < 0) throw usage_error("'{}' is damaged: {}", entry.name, cause_in(cursor_.get()));
    total += size;
    if (total > entry.size) break;
    take(std::span(piece).first(size));
  }
  if (total != entry.size)
    throw usage_error("'{}' is damaged: it is not its stated size", entry.name);
}

void ZipReader::extract_to(const fs::path& folder) const {
  for (const Entry& entry : entries_) {
    if (!stays_inside(entry.name))
      throw usage_error("entry '{}' leads out of the archive", entry.name);
    const fs::path path = folder / fs::path(entry.name).lexically_normal();
    std::error_code reported_by_the_write;
    fs::create_directories(path.parent_path(), reported_by_the_write);
    std::ofstream file(path, std::ios::binary);
    read(entry, [&](std::span<const std::byte> piece) { file << as_text(piece); });
    if (!file.flush())
      throw errno_error(Fault::kUsage, fmt::format("cannot unpack '{}'", entry.name));
  }
}

}  // namespace nnlap
