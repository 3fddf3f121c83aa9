#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/inputs/ports.h"

namespace nnlap {

using Dimensions = std::map<std::string, std::int64_t>;

// The shapes to try for one input.
struct ShapeSweep {
  std::optional<PortSelector> input;  // May be absent if the model has only one input.
  std::vector<Shape> shapes;          // Never empty.
};

// The sizes to try for every free dimension of one name.
struct DimensionSweep {
  std::string name;
  std::vector<std::int64_t> sizes;  // Never empty.
};

// What is known of the inputs' shapes beyond what the model declares.
struct ShapeSetting {
  std::map<std::size_t, Shape> shapes;  // By input.
  Dimensions dimensions;                // By the names that the model gives free dimensions.
};

// Every setting that the sweeps ask for; with no sweeps, one empty setting. Sweeps of the same
// input or name are joined. Those of shapes advance together, and those of dimensions are crossed.
std::vector<ShapeSetting> expand_sweeps(std::span<const ShapeSweep> shapes,
                                        std::span<const DimensionSweep> dimensions,
                                        const Ports& inputs);

// The specs with what `setting` tells put in. A shape also sets the named dimensions in it for the
// other inputs.
std::vector<TensorSpec> narrow(std::span<const TensorSpec> inputs, const ShapeSetting& setting);

struct SettledShapes {
  std::vector<Shape> shapes;
  Dimensions dimensions;
  // The dimensions that were taken as 1: by name, and the inputs that have unnamed ones.
  std::vector<std::string> assumed_names;
  std::vector<std::size_t> assumed_inputs;
};

// Narrows, and then takes what is still free as 1, or as the sum that its name tells: `a + b`, or a
// decoder's total length.
SettledShapes settle_shapes(const Ports& inputs, const ShapeSetting& setting);

// Whether settle_shapes works this dimension out from others.
bool is_sum_of_dimensions(std::string_view name);

// How many tokens a decoder's cache already holds.
std::int64_t past_length(const Dimensions& dimensions);

}  // namespace nnlap
