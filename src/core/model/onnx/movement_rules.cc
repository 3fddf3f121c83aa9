// Shape rules for the ONNX operators that only move elements about.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/model/onnx/node_shapes.h"

namespace nnlap::onnx {
namespace {

// The same elements in the same order.
void set_view(NodeShapes& node, Shape shape) {
  node.set_shape(std::move(shape));
  if (const Numbers* const numbers = node.known_contents(0)) node.set_contents(*numbers);
}

// Wraps a rule whose outputs have the type of the first input.
template <void (*Rule)(NodeShapes&)>
void keeping_type(NodeShapes& node) {
  for (std::size_t i = 0; i < node.op().outputs.size(); ++i) node.set_type(node.type(0), i);
  Rule(node);
}

Integers all_axes(std::size_t rank) {
  Integers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void identity(NodeShapes& node) { set_view(node, node.shape(0)); }

void reshape(NodeShapes& node) {
  Shape shape = node.list("shape", 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && node.integer("allowzero", 0) == 0) shape[axis] = node.shape(0).at(axis);
  }
  if (const auto rest = std::ranges::find(shape, -1); rest != shape.end()) {
    *rest = 1;
    const std::int64_t others = element_count(shape);
    need(others != 0);
    *rest = element_count(node.shape(0)) / others;
  }
  set_view(node, std::move(shape));
}

void flatten(NodeShapes& node) {
  const std::span<const std::int64_t> input = node.shape(0);
  const std::int64_t axis = node.integer("axis", 1);
  const std::size_t cut = resolve_axis(axis, input.size() + (axis < 0 ? 0 : 1));
  set_view(node, {element_count(input.first(cut)), element_count(input.subspan(cut))});
}

void squeeze(NodeShapes& node) {
  Shape shape = node.shape(0);
  const Integers axes = node.list("axes", 1);
  for (const std::int64_t axis : axes) shape[resolve_axis(axis, shape.size())] = kFreeDimension;
  std::erase(shape, axes.empty() ? 1 : kFreeDimension);
  set_view(node, std::move(shape));
}

void unsqueeze(NodeShapes& node) {
  const Integers axes = node.list("axes", 1);
  Shape shape(node.shape(0).size() + axes.size(), kFreeDimension);
  for (const std::int64_t axis : axes) shape[resolve_axis(axis, shape.size())] = 1;
  std::size_t next = 0;
  for (std::int64_t& size : shape) {
    if (size == kFreeDimension) size = node.shape(0).at(next++);
  }
  set_view(node, std::move(shape));
}

void transpose(NodeShapes& node) {
  const Shape& input = node.shape(0);
  Integers reversed = all_axes(input.size());
  std::ranges::reverse(reversed);
  Shape shape = node.integers("perm", reversed);
  for (std::int64_t& axis : shape) axis = input[resolve_axis(axis, input.size())];
  node.set_shape(std::move(shape));
}

void concatenate(NodeShapes& node) {
  const std::size_t operands = node.op().inputs.size();
  Shape shape = node.shape(0);
  const std::size_t axis = resolve_axis(node.integer("axis", 1), shape.size());
  for (std::size_t i = 1; i < operands; ++i) shape[axis] += node.shape(i).at(axis);
  node.set_shape(std::move(shape));
  if (axis != 0) return;
  Numbers numbers;
  for (std::size_t i = 0; i < operands; ++i) {
    numbers.insert(numbers.end(), node.contents(i).begin(), node.contents(i).end());
  }
  node.set_contents(std::move(numbers));
}

void split(NodeShapes& node) {
  const auto parts = std::ssize(node.op().outputs);
  const Integers sizes = node.list("split", 1);
  Shape shape = node.shape(0);
  const std::size_t axis = resolve_axis(node.integer("axis", 0), shape.size());
  const std::int64_t whole = shape[axis];
  for (std::int64_t part = 0; part < parts; ++part) {
    const std::int64_t share = (whole + parts - 1) / parts;
    shape[axis] = sizes.empty() ? std::min(share, whole - (part * share)) : sizes.at(part);
    node.set_shape(shape, part);
  }
}

// The positions that a slice picks along an axis.
struct Stride {
  Stride(std::int64_t start, std::int64_t end, std::int64_t step_size, std::int64_t size)
      : step(step_size) {
    need(step != 0);
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto bound = [&](std::int64_t position) {
      return std::clamp(position < 0 ? position + size : position, lowest, size + lowest);
    };
    first = std::max<std::int64_t>(bound(start), 0);
    const std::int64_t distance = step > 0 ? bound(end) - first : first - bound(end);
    count =
        size == 0 ? 0 : std::max<std::int64_t>((distance + std::abs(step) - 1) / std::abs(step), 0);
  }

  Numbers pick(const Numbers& numbers) const {
    Numbers picked;
    for (std::int64_t i = 0; i < count; ++i) picked.push_back(numbers.at(first + (i * step)));
    return picked;
  }

  std::int64_t step;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

void slice(NodeShapes& node) {
  const Integers starts = node.list("starts", 1);
  const Integers ends = node.list("ends", 2);
  const Integers stated_axes = node.list("axes", 3);
  const Integers axes = stated_axes.empty() ? all_axes(starts.size()) : stated_axes;
  const Integers steps = node.has_input(4) ? node.integers(4) : Integers(starts.size(), 1);
  Shape shape = node.shape(0);
  std::optional<Stride> stride;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    std::int64_t& size = shape[resolve_axis(axes[i], shape.size())];
    size = stride.emplace(starts.at(i), ends.at(i), steps.at(i), size).count;
  }
  node.set_shape(shape);
  if (stride && shape.size() == 1) node.set_contents(stride->pick(node.contents(0)));
}

void shape_of(NodeShapes& node) {
  node.set_type(ElementType::kI64);
  const Numbers sizes(node.shape(0).begin(), node.shape(0).end());
  const auto rank = std::ssize(sizes);
  const Stride stride(node.integer("start", 0), node.integer("end", rank), 1, rank);
  node.set_shape({stride.count});
  node.set_contents(stride.pick(sizes));
}

void gather(NodeShapes& node) {
  Shape shape = node.shape(0);
  const auto axis = static_cast<std::int64_t>(resolve_axis(node.integer("axis", 0), shape.size()));
  shape.insert(shape.erase(shape.begin() + axis), node.shape(1).begin(), node.shape(1).end());
  node.set_shape(std::move(shape));
  if (node.shape(0).size() != 1) return;
  const Numbers& table = node.contents(0);
  Numbers picked;
  for (const std::int64_t index : node.integers(1)) {
    picked.push_back(table[resolve_axis(index, table.size())]);
  }
  node.set_contents(std::move(picked));
}

void gather_elements(NodeShapes& node) { node.set_shape(node.shape(1)); }

void expand(NodeShapes& node) { set_view(node, broadcast(node.shape(0), node.integers(1))); }

void tile(NodeShapes& node) {
  Shape shape = node.shape(0);
  const Integers repeats = node.integers(1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= repeats.at(axis);
  node.set_shape(std::move(shape));
}

void pad(NodeShapes& node) {
  Shape shape = node.shape(0);
  const Integers pads = node.list("pads", 1);
  const Integers axes = node.has_input(3) ? node.integers(3) : all_axes(shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape[resolve_axis(axes[i], shape.size())] += pads.at(i) + pads.at(axes.size() + i);
  }
  node.set_shape(std::move(shape));
}

void resize(NodeShapes& node) {
  need(node.op().attribute("axes") == nullptr &&
       node.op().attribute("keep_aspect_ratio_policy") == nullptr);
  if (node.has_input(3)) {
    node.set_shape(node.integers(3));
    return;
  }
  need(node.text("coordinate_transformation_mode") != "tf_crop_and_resize");
  const Attribute* const attribute = node.op().attribute("scales");
  const Numbers& scales =
      attribute != nullptr ? attribute->reals : node.contents(node.has_input(2) ? 2 : 1);
  Shape shape = node.shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const float size = static_cast<float>(shape[axis]) * static_cast<float>(scales.at(axis));
    need(size >= 0 && size < 0x1p31F);
    shape[axis] = static_cast<std::int64_t>(size);
  }
  node.set_shape(std::move(shape));
}

void exchange_depth_and_space(NodeShapes& node) {
  const Shape& in = node.shape(0);
  const std::int64_t block = node.integer("blocksize", 0);
  need(in.size() == 4 && block > 0 && block < 0x10000);
  if (node.op().type == "DepthToSpace") {
    node.set_shape({in[0], in[1] / (block * block), in[2] * block, in[3] * block});
  } else {
    node.set_shape({in[0], in[1] * block * block, in[2] / block, in[3] / block});
  }
}

void constant_of_shape(NodeShapes& node) {
  const Attribute* const value = node.op().attribute("value");
  node.set_type(element_type_named(node.text("value")).value_or(ElementType::kF32));
  const Shape shape = node.integers(0);
  node.set_shape(shape);
  if (element_count(shape) > kMostKeptElements) return;
  node.set_contents(Numbers(element_count(shape), value != nullptr ? value->reals.at(0) : 0));
}

void range(NodeShapes& node) {
  const double distance = node.contents(1).at(0) - node.contents(0).at(0);
  const double count = std::ceil(distance / node.contents(2).at(0));
  need(count < 0x1p31);
  node.set_shape({static_cast<std::int64_t>(std::max(count, 0.0))});
  if (count > kMostKeptElements) return;
  Numbers numbers;
  for (int i = 0; i < count; ++i)
    numbers.push_back(node.contents(0)[0] + (i * node.contents(2)[0]));
  node.set_contents(std::move(numbers));
}

constexpr auto kMovementRules = std::to_array<ShapeRule>({
    {"Identity", keeping_type<identity>},
    {"Reshape", keeping_type<reshape>},
    {"Flatten", keeping_type<flatten>},
    {"Squeeze", keeping_type<squeeze>},
    {"Unsqueeze", keeping_type<unsqueeze>},
    {"Transpose", keeping_type<transpose>},
    {"Concat", keeping_type<concatenate>},
    {"Split", keeping_type<split>},
    {"Slice", keeping_type<slice>},
    {"Gather", keeping_type<gather>},
    {"GatherElements", keeping_type<gather_elements>},
    {"Expand", keeping_type<expand>},
    {"Tile", keeping_type<tile>},
    {"Pad", keeping_type<pad>},
    {"Resize Upsample", keeping_type<resize>},
    {"DepthToSpace SpaceToDepth", keeping_type<exchange_depth_and_space>},
    {"Range", keeping_type<range>},
    {"Shape", shape_of},
    {"ConstantOfShape", constant_of_shape},
});

}  // namespace

std::span<const ShapeRule> movement_rules() { return kMovementRules; }

}  // namespace nnlap::onnx
