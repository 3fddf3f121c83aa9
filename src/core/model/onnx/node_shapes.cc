#include "core/model/onnx/node_shapes.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnlap::onnx {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int32_t>::max();

std::int64_t clamped(std::int64_t value) { return std::clamp(value, -kLargest, kLargest); }

}  // namespace

ValueId NodeShapes::required_input(std::size_t index) const {
  need(has_input(index));
  return op_->inputs[index];
}

TensorSpec* NodeShapes::output_spec(std::size_t index) {
  if (index >= op_->outputs.size() || op_->outputs[index] == kNoValue) return nullptr;
  return &specs_[op_->outputs[index]];
}

ElementType NodeShapes::type(std::size_t input) const { return specs_[required_input(input)].type; }

const Shape& NodeShapes::shape(std::size_t input) const {
  const auto& shape = specs_[required_input(input)].shape;
  if (!shape) throw CannotInfer();
  need(std::ranges::all_of(*shape, [](std::int64_t size) { return 0 <= size && size < kLargest; }));
  return *shape;
}

const Numbers* NodeShapes::known_contents(std::size_t input) const {
  const auto& numbers = contents_[required_input(input)];
  return numbers ? &*numbers : nullptr;
}

const Numbers& NodeShapes::contents(std::size_t input) const {
  const Numbers* const numbers = known_contents(input);
  need(numbers != nullptr);
  return *numbers;
}

std::int64_t NodeShapes::integer(std::string_view attribute, std::int64_t otherwise) const {
  return clamped(op_->integer(attribute, otherwise));
}

std::string_view NodeShapes::text(std::string_view attribute) const {
  const Attribute* const found = op_->attribute(attribute);
  return found != nullptr ? std::string_view(found->text) : std::string_view();
}

Integers NodeShapes::integers(std::string_view attribute, const Integers& otherwise) const {
  const Attribute* const found = op_->attribute(attribute);
  Integers values = found != nullptr ? found->integers : otherwise;
  std::ranges::transform(values, values.begin(), clamped);
  return values;
}

Integers NodeShapes::integers(std::size_t input) const {
  Integers values;
  for (const double number : contents(input)) {
    need(!std::isnan(number));
    values.push_back(static_cast<std::int64_t>(std::clamp<double>(number, -kLargest, kLargest)));
  }
  return values;
}

Integers NodeShapes::list(std::string_view attribute, std::size_t input) const {
  return has_input(input) ? integers(input) : integers(attribute);
}

void NodeShapes::set_type(ElementType type, std::size_t output) {
  TensorSpec* const spec = output_spec(output);
  if (spec != nullptr && spec->type == ElementType::kOther) spec->type = type;
}

void NodeShapes::set_shape(Shape shape, std::size_t output) {
  element_count(shape);  // Refuses negative and absurd sizes.
  if (TensorSpec* const spec = output_spec(output)) spec->shape = std::move(shape);
}

void NodeShapes::set_contents(Numbers numbers) {
  const TensorSpec* const spec = output_spec(0);
  if (spec == nullptr || !spec->shape || std::ssize(numbers) > kMostKeptElements ||
      std::ssize(numbers) != element_count(*spec->shape)) {
    return;
  }
  // Doubles hold both kinds exactly, but compute differently from either.
  for (double& number : numbers) {
    if (is_integer(spec->type)) number = std::trunc(number);
    if (spec->type == ElementType::kF32) number = static_cast<float>(number);
  }
  contents_[op_->outputs.front()] = std::move(numbers);
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const std::int64_t resolved = axis < 0 ? axis + static_cast<std::int64_t>(rank) : axis;
  need(resolved >= 0 && static_cast<std::size_t>(resolved) < rank);
  return static_cast<std::size_t>(resolved);
}

Shape broadcast(Shape left, Shape right) {
  if (left.size() < right.size()) std::swap(left, right);
  const std::size_t extra = left.size() - right.size();
  for (std::size_t axis = 0; axis < right.size(); ++axis) {
    std::int64_t& size = left[extra + axis];
    need(size == right[axis] || size == 1 || right[axis] == 1);
    if (size == 1) size = right[axis];
  }
  return left;
}

}  // namespace nnlap::onnx
