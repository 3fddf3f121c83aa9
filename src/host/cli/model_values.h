#pragma once

#include <string_view>

#include "host/request/request.h"

// The values of options that refer to parts of a model: its ports, dimensions and operators. No
// reader here opens the model, so a name that the model lacks is refused later.
namespace nnlap {

// [INPUT=]SHAPE[/SHAPE...]. The input's name may hold any character.
ShapeSweep read_shape_sweep(std::string_view text);

// Whether the text could be an argument of --shape.
bool looks_like_shapes(std::string_view text);

// NAME=SIZE[/SIZE...].
DimensionSweep read_dimension_sweep(std::string_view text);

// OUTPUT=INPUT. With one * on each side, both sides are patterns.
FeedRequest read_feed(std::string_view text);

// OPERATORS=BACKEND. Either side may hold more equals signs.
PlaceRule read_place_rule(std::string_view text);

}  // namespace nnlap
