#include "core/tensor/shape.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::int64_t kMostElements = std::int64_t{1} << 56;

std::string_view without_brackets(std::string_view text) {
  const bool bracketed = (text.starts_with('[') && text.ends_with(']')) ||
                         (text.starts_with('(') && text.ends_with(')'));
  if (!bracketed) return text;
  text = trim(text.substr(1, text.size() - 2));
  if (text.ends_with(',')) text.remove_suffix(1);  // Python prints (3,).
  return text;
}

}  // namespace

bool is_fixed(std::span<const std::int64_t> shape) {
  return std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; });
}

std::int64_t element_count(std::span<const std::int64_t> shape) {
  limits::kRank.require(shape.size());
  // An empty shape's other axes are held to the limit too, since strides multiply them.
  std::int64_t count = 1;
  bool is_empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) throw usage_error("shape {} is not fixed", format_shape(shape));
    if (size == 0) {
      is_empty = true;
    } else if (__builtin_mul_overflow(count, size, &count) || count > kMostElements) {
      throw usage_error("shape {} has too many elements", format_shape(shape));
    }
  }
  return is_empty ? 0 : count;
}

std::string format_shape(std::span<const std::int64_t> shape, std::span<const std::string> names) {
  if (shape.empty()) return "scalar";
  std::vector<std::string> sizes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) {
      sizes.push_back(std::to_string(shape[axis]));
    } else if (axis < names.size() && !names[axis].empty()) {
      sizes.push_back(fmt::format("<{}>", names[axis]));
    } else {
      sizes.emplace_back("?");
    }
  }
  return join(sizes, "x");
}

Shape parse_shape(std::string_view text) {
  const std::string lowered = lowercase(trim(text));
  const std::string_view sizes = without_brackets(lowered);
  if (sizes == "scalar" || (sizes.empty() && !lowered.empty())) return {};
  Shape shape;
  for (const std::string_view piece : split(sizes, contains(sizes, ",") ? ',' : 'x')) {
    const auto size = parse_integer(trim(piece));
    if (!size || *size < 0) {
      throw usage_error("'{}' is not a shape", text)
          .with_hint("write whole numbers with x between them, as in 1x3x224x224");
    }
    shape.push_back(*size);
  }
  element_count(shape);
  return shape;
}

}  // namespace nnlap
