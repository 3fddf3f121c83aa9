#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nnlap {

// What an input is for, which decides the values that are valid for it at given shapes.
struct InputRole {
  enum class Kind : std::uint8_t {
    kData,
    kUnknownInteger,
    kIndex,        // Into a table.
    kSortedIndex,  // Into a table, and never falling: segments, or the offsets of bags.
    kPosition,     // Of each token in its sequence.
    kMask,         // Of the tokens to attend to.
    kTokenType,
    kLength,  // Of a sequence, which the shapes tell.

    // Settings. They steer the work, and only the user knows their real values.
    kSampleRate,
    kFlag,
    kThreshold,
    kScale,
    kSize,  // A count or a shape.
  };

  Kind kind = Kind::kData;

  // Both repeat until they cover the tensor.
  std::vector<std::int64_t> table_sizes;  // Of indices: the smallest table that each addresses.
  std::vector<double> values;             // Of a length or a setting, or the lowest indices.

  std::string steered;  // An operator whose work depends on this input's values; or empty.

  bool is_setting() const { return kind >= Kind::kSampleRate; }
};

}  // namespace nnlap
