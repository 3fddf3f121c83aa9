#pragma once

#include <cstdint>
#include <optional>

#include "core/model/model.h"

namespace nnlap {

// What an input is for, which decides the values that are valid for it.
struct InputRole {
  enum class Kind : std::uint8_t {
    kData,
    kIndex,     // Into a table.
    kPosition,  // Of each token in its sequence.
    kMask,      // Of the tokens to attend to.
    kTokenType,
    kSampleRate,
    kSize,  // A count or a shape: its value decides how much work is done.
    kUnknownInteger,
  };

  Kind kind = Kind::kData;
  std::optional<std::int64_t> table_size;  // The smallest that it indexes.
};

// Follows the input through casts, reshapes and branches to its uses, and also goes by its name.
InputRole find_role(const Model& model, const Signature& signature, std::size_t input);

}  // namespace nnlap
