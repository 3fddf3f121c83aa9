// libarchive puts each member's size after its contents, which Java's and cnpy's readers refuse
// for a stored member. So the three kinds of record are written here.

#include <utf8cpp/utf8.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>

#include "core/base/error.h"
#include "core/base/own_mark.h"
#include "host/archive/zip.h"

namespace nnlap {
namespace {

// In a narrow field, these say that the value is in a Zip64 record.
constexpr std::uint64_t kWide32 = 0xffff'ffff;
constexpr std::uint64_t kWide16 = 0xffff;

constexpr std::uint64_t kPlainVersion = 20;
constexpr std::uint64_t kZip64Version = 45;

struct Field {
  int bytes;
  std::uint64_t value;
};

std::string little_endian(std::initializer_list<Field> fields) {
  std::string text;
  for (auto [bytes, value] : fields) {
    for (; bytes > 0; --bytes, value >>= 8U) text += static_cast<char>(value & 0xffU);
  }
  return text;
}

struct MemberHeaders {
  std::string local;
  std::string central;
};

MemberHeaders headers_of(const ZipMember& member, std::uint64_t offset) {
  constexpr std::uint64_t kNameIsUtf8 = 1U << 11U;
  constexpr std::uint64_t kFirstDay = 0x21;  // Of 1980, so that equal members make equal files.
  const auto& [name, contents] = member;
  if (name.size() > kWide16) throw usage_error("a name is too long for a zip archive");
  const std::uint64_t size = contents.size();
  const bool is_wide = std::max(size, offset) >= kWide32;
  const std::uint64_t version = is_wide ? kZip64Version : kPlainVersion;
  const std::uint64_t checksum = crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), size);
  const std::string common = little_endian({{2, version},
                                            {2, utf8::is_valid(name) ? kNameIsUtf8 : 0},
                                            {2, 0},  // Stored.
                                            {2, 0},
                                            {2, kFirstDay},
                                            {4, checksum},
                                            {4, is_wide ? kWide32 : size},
                                            {4, is_wide ? kWide32 : size},
                                            {2, name.size()}});
  const std::string sizes = is_wide ? little_endian({{2, 1}, {2, 16}, {8, size}, {8, size}}) : "";
  const std::string place =
      is_wide ? little_endian({{2, 1}, {2, 24}, {8, size}, {8, size}, {8, offset}}) : "";
  return {"PK\3\4" + common + little_endian({{2, sizes.size()}}) + name + sizes,
          "PK\1\2" + little_endian({{2, version}}) + common + little_endian({{2, place.size()}}) +
              std::string(10, '\0') +  // No comment, disk or attributes.
              little_endian({{4, is_wide ? kWide32 : offset}}) + name + place};
}

// What follows a directory of `count` members and `size` bytes, which stands at `offset`.
std::string end_records(std::uint64_t count, std::uint64_t size, std::uint64_t offset) {
  std::string text;
  if (count >= kWide16 || std::max(size, offset) >= kWide32) {
    text += "PK\6\6" + little_endian({{8, 44}, {2, kZip64Version}, {2, kZip64Version}, {8, 0}});
    text += little_endian({{8, count}, {8, count}, {8, size}, {8, offset}});
    text += "PK\6\7" + little_endian({{4, 0}, {8, offset + size}, {4, 1}});
  }
  text += "PK\5\6" + little_endian({{4, 0},
                                    {2, std::min(count, kWide16)},
                                    {2, std::min(count, kWide16)},
                                    {4, std::min(size, kWide32)},
                                    {4, std::min(offset, kWide32)},
                                    {2, kOwnMark.size()}});
  return text.append(kOwnMark);
}

}  // namespace

void write_zip(const std::filesystem::path& path, std::span<const ZipMember> members) {
  std::ofstream file(path, std::ios::binary);
  std::string directory;
  std::uint64_t offset = 0;
  for (const ZipMember& member : members) {
    const MemberHeaders headers = headers_of(member, offset);
    file << headers.local << member.contents;
    directory += headers.central;
    offset += headers.local.size() + member.contents.size();
  }
  file << directory << end_records(members.size(), directory.size(), offset);
  if (!file.flush()) throw errno_error(Fault::kUsage, "cannot write the archive");
}

}  // namespace nnlap
