#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/handle.h"
#include "core/base/mapped_file.h"

struct archive;
struct archive_entry;

// The archive module reads and writes zip files, for .npz tensors and zipped packages.
//
// Construct a ZipReader, then `read` some of its `entries` or `extract_to` a folder. `write_zip`
// makes a whole archive in one call.
namespace nnlap {

// Errors give the cause but not the archive's path.
class ZipReader {
 public:
  struct Entry {
    std::uint64_t index = 0;
    std::string name;  // With forward slashes, whatever wrote it.
    std::uint64_t size = 0;
  };

  explicit ZipReader(const std::filesystem::path& path);

  // The files, without folders and without the shadow files that macOS adds.
  const std::vector<Entry>& entries() const { return entries_; }

  // Passes the contents on in pieces, and checks them against their stated size and checksum.
  // It is quickest to read entries in their order.
  void read(const Entry& entry, const std::function<void(std::span<const std::byte>)>& take) const;

  // Refuses an entry whose name would lead out of `folder`. Links become plain files.
  void extract_to(const std::filesystem::path& folder) const;

 private:
  // libarchive only reads forwards, so this keeps its place from one `read` to the next.
  class Cursor {
   public:
    Cursor() = default;
    explicit Cursor(const MappedFile& file);

    // The next entry's header, or null at the end.
    archive_entry* advance();
    std::uint64_t passed() const { return passed_; }
    archive* get() const { return archive_.get(); }

   private:
    Handle<archive> archive_;
    std::uint64_t passed_ = 0;
  };

  MappedFile file_;
  mutable Cursor cursor_;
  std::vector<Entry> entries_;
};

struct ZipMember {
  std::string name;
  std::string contents;
};

// Stores the members uncompressed. The archive's comment is kOwnMark.
void write_zip(const std::filesystem::path& path, std::span<const ZipMember> members);

}  // namespace nnlap
