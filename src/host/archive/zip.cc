#include "host/archive/zip.h"

#include <zip.h>

#include <algorithm>
#include <fstream>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/limits.h"
#include "core/base/mapped_file.h"
#include "core/base/own_mark.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceSize = 1U << 18U;

Handle<zip> open_archive(const fs::path& path, int flags) {
  int code = 0;
  Handle<zip> archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw usage_error("cannot open it as a zip archive: {}", reason)
      .with_hint(code == ZIP_ER_NOZIP ? "it may be truncated; download or copy it again" : "");
}

void close_member(zip_file_t* file) { zip_fclose(file); }

}  // namespace

ZipReader::ZipReader(const fs::path& path) {
  if (MappedFile(path).bytes().empty()) throw usage_error("the file is empty");
  archive_ = open_archive(path, ZIP_RDONLY);
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0));
  limits::kArchiveEntries.require(count);
  std::uint64_t unpacked = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive_.get(), index, 0, &status) != 0) {
      throw usage_error("the archive is damaged: {}", zip_strerror(archive_.get()));
    }
    limits::kUnpackedBytes.require(status.size);
    limits::kUnpackedBytes.require(unpacked += status.size);
    std::string name = status.name;
    std::ranges::replace(name, '\\', '/');
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;
    entries_.push_back({index, std::move(name), status.size});
  }
}

void ZipReader::read(const Entry& entry,
                     const std::function<void(std::span<const std::byte>)>& take) const {
  const Handle<zip_file_t> file(zip_fopen_index(archive_.get(), entry.index, 0), close_member);
  if (!file) throw usage_error("cannot read '{}': {}", entry.name, zip_strerror(archive_.get()));
  std::vector<std::byte> piece(kPieceSize);
  std::uint64_t total = 0;
  while (const zip_int64_t size = zip_fread(file.get(), piece.data(), piece.size())) {
    if (size < 0)
      throw usage_error("'{}' is damaged: {}", entry.name, zip_file_strerror(file.get()));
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

void write_zip(const fs::path& path, std::span<const ZipMember> members) {
  Handle<zip> archive = open_archive(path, ZIP_CREATE | ZIP_TRUNCATE);
  const auto failure = [&] {
    return usage_error("cannot write the archive: {}", zip_strerror(archive.get()));
  };
  for (const ZipMember& member : members) {
    zip_source_t* const source =
        zip_source_buffer(archive.get(), member.contents.data(), member.contents.size(), 0);
    const zip_int64_t index =
        zip_file_add(archive.get(), member.name.c_str(), source, ZIP_FL_ENC_GUESS);
    if (index < 0) {
      zip_source_free(source);
      throw failure();
    }
    zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
  }
  zip_set_archive_comment(archive.get(), kOwnMark.data(), kOwnMark.size());
  if (zip_close(archive.get()) != 0) throw failure();
  archive.abandon();
}

}  // namespace nnlap
