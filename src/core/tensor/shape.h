#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnlap {

using Shape = std::vector<std::int64_t>;

// Stands in a shape for a dimension that is settled only at run time.
inline constexpr std::int64_t kFreeDimension = -1;

bool is_fixed(std::span<const std::int64_t> shape);

// The product of a fixed shape. Refuses one so large that its bytes could overflow.
std::int64_t element_count(std::span<const std::int64_t> shape);

// "1x3x?x224", or "scalar". A free dimension shows its entry in `names`, if it has one.
std::string format_shape(std::span<const std::int64_t> shape,
                         std::span<const std::string> names = {});

// A fixed shape as users type it: "1x3x224x224", "1,3,224,224", "[1, 3, 224, 224]" or "scalar".
Shape parse_shape(std::string_view text);

}  // namespace nnlap
