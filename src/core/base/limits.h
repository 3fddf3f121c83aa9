#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/error.h"

// What nnlap will read. Each is far above real use, and docs/formats.md lists them.
namespace nnlap::limits {

struct Limit {
  std::uint64_t most;
  std::string_view things;

  void require(std::uint64_t count) const {
    if (count > most) throw usage_error("it is past nnlap's limit of {} {}", most, things);
  }
};

inline constexpr Limit kRank{64, "dimensions in a tensor"};
inline constexpr Limit kNesting{100, "levels of nesting"};
inline constexpr Limit kOperators{500'000, "operators"};
inline constexpr Limit kTensors{1'000'000, "tensors"};
inline constexpr Limit kGraphBytes{256'000'000, "bytes of names, shapes and attributes"};
inline constexpr Limit kKeys{10'000, "keys in an object"};
inline constexpr Limit kSettingsBytes{16'000'000, "bytes in a file of this kind"};
inline constexpr Limit kDataBytes{1'000'000'000, "bytes in a file of this kind"};
inline constexpr Limit kTableBytes{100'000'000, "bytes in a .csv, .tsv or .json tensor"};
inline constexpr Limit kTableValues{5'000'000, "values in a .csv, .tsv or .json tensor"};
inline constexpr Limit kPixels{250'000'000, "pixels in an image"};
inline constexpr Limit kArchiveEntries{100'000, "entries in an archive"};
inline constexpr Limit kUnpackedBytes{16'000'000'000, "bytes in an unpacked archive"};

}  // namespace nnlap::limits
