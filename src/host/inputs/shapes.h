#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/inputs/ports.h"

namespace nnlap {

using Dimensions = std::map<std::string, std::int64_t>;

// What is known of the inputs' shapes beyond what the model declares.
struct ShapeSetting {
  std::map<std::size_t, Shape> shapes;  // By input.
  Dimensions dimensions;                // By the names that the model gives free dimensions.
};

// Every setting that the arguments of --shape and --dim ask for. A list (A/B), or a name given
// again, sweeps: the lists of --shape advance together, and those of --dim are crossed.
std::vector<ShapeSetting> parse_shape_settings(std::span<const std::string> shapes,
                                               std::span<const std::string> dimensions,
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
