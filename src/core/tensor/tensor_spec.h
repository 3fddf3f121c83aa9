#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/element_type.h"
#include "core/tensor/shape.h"

namespace nnlap {

// real = scale * (stored - zero_point).
struct Quantization {
  double scale = 1;
  std::int64_t zero_point = 0;
  std::int64_t channels = 1;  // With more than one, the two above are the first channel's.
};

// What a model says of one of its tensors.
struct TensorSpec {
  std::string name;
  ElementType type = ElementType::kOther;
  std::optional<Shape> shape;                // Absent if even the rank is unknown.
  std::vector<std::string> dimension_names;  // Empty, or an entry (perhaps empty) an axis.
  std::optional<Quantization> quantization;
  bool data_shaped = false;    // Of a segment's output: its shape is free, and only a run tells it.
  bool sequence = false;       // The engine has a list of tensors, which the first axis counts.
  std::string alias;           // A port's second name: its tensor's, where a signature renames it.
  std::optional<Shape> bound;  // The largest shape that it may have, where the model states one.
  bool has_default = false;    // Of an input: the file holds a value, which a given one replaces.

  bool has_fixed_shape() const { return shape && is_fixed(*shape); }
  bool admits(const Shape& actual) const {
    const auto fits = [](std::int64_t wanted, std::int64_t given) {
      return wanted == given || wanted == kFreeDimension;
    };
    return is_fixed(actual) && (!shape || std::ranges::equal(*shape, actual, fits));
  }
  std::string shape_text() const {
    return shape ? format_shape(*shape, dimension_names) : "unknown shape";
  }
};

}  // namespace nnlap
