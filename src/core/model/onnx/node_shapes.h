#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/model.h"

namespace nnlap::onnx {

// Thrown when a rule needs something that is not known, or meets operands that make no sense.
// Rules also index with at(), and std::out_of_range means the same.
class CannotInfer : public std::exception {};

inline void need(bool condition) {
  if (!condition) throw CannotInfer();
}

using Numbers = std::vector<double>;
using Integers = std::vector<std::int64_t>;

// One operator as a shape rule sees it: what is known of its inputs, and a place for conclusions.
// Integers are clamped to 32 bits, so that rules cannot overflow.
class NodeShapes {
 public:
  NodeShapes(const Operator& op, std::span<TensorSpec> specs,
             std::span<std::optional<Numbers>> contents)
      : op_(&op), specs_(specs), contents_(contents) {}

  const Operator& op() const { return *op_; }
  bool has_input(std::size_t index) const { return op_->input(index) != kNoValue; }
  ElementType type(std::size_t input) const;
  const Shape& shape(std::size_t input) const;

  // Null unless the input is small and follows from constants and shapes.
  const Numbers* known_contents(std::size_t input) const;
  const Numbers& contents(std::size_t input) const;

  std::int64_t integer(std::string_view attribute, std::int64_t otherwise) const;
  std::string_view text(std::string_view attribute) const;
  Integers integers(std::string_view attribute, const Integers& otherwise = {}) const;
  Integers integers(std::size_t input) const;

  // A list that older operator sets give as an attribute and newer ones as an input.
  Integers list(std::string_view attribute, std::size_t input) const;

  void set_type(ElementType type, std::size_t output = 0);
  void set_shape(Shape shape, std::size_t output = 0);

  // Sets the first output's contents, after its shape. Numbers that do not fill the shape are
  // dropped.
  void set_contents(Numbers numbers);

 private:
  ValueId required_input(std::size_t index) const;
  TensorSpec* output_spec(std::size_t index);

  const Operator* op_;
  std::span<TensorSpec> specs_;
  std::span<std::optional<Numbers>> contents_;
};

// A possibly negative axis, as an index below `rank`.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);

struct ShapeRule {
  std::string_view types;  // Operator types, with spaces between.
  void (*apply)(NodeShapes&);
};

// For operators that compute, and for those that only move elements about.
std::span<const ShapeRule> arithmetic_rules();
std::span<const ShapeRule> movement_rules();

Shape broadcast(Shape left, Shape right);

}  // namespace nnlap::onnx
