#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "host/inputs/tracing/outline.h"

namespace nnlap::tracing {

// Sizes and elements are doubles here, so that whatever is worked out from this is unknown too.
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline bool is_known(double number) { return !std::isnan(number); }

struct KnownInput {
  Shape shape;
  Numbers contents;  // Of a small input whose values are settled. Otherwise empty.
  bool generated = true;

  bool operator==(const KnownInput&) const = default;
};

// A size or a position as an integer, with 0 for an unknown one.
inline std::int64_t whole(double number) {
  constexpr double kLargest = 0x1p53;
  return is_known(number) ? std::llround(std::clamp(number, -kLargest, kLargest)) : 0;
}

// The shapes of an outline's values, and the elements of the small ones, as far as they follow from
// the inputs. Every question may be asked of kNoValue, and of any axis; a negative one counts from
// the end.
class Estimates {
 public:
  Estimates(const Outline& outline, std::span<const KnownInput> inputs);

  ElementType type(ValueId id) const;
  std::int64_t rank(ValueId id) const;  // -1 if it is unknown.
  double size(ValueId id, std::int64_t axis) const;
  double count(ValueId id) const;

  // Empty for a large value. Some of the elements may be unknown.
  std::span<const double> contents(ValueId id) const;

  // Element `index`, or the only one.
  double element(ValueId id, std::size_t index = 0) const;

  // A list that older operator sets give as an attribute and newer ones as an operand.
  Numbers list(const Operator& op, std::string_view attribute, std::size_t operand) const;

  // How many operators were seen to have operands that fit together.
  std::size_t fitting_operators() const { return fitting_; }

 private:
  void name_dimensions(const Outline& outline, std::span<const KnownInput> inputs);
  bool has_misfit(const Operator& op) const;
  void keep_unsliced_axes(const Operator& slice);

  std::vector<TensorSpec> specs_;
  std::vector<std::optional<Numbers>> contents_;
  std::size_t fitting_ = 0;
};

}  // namespace nnlap::tracing
