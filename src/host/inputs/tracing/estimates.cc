#include "host/inputs/tracing/estimates.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "core/model/onnx/shape_inference.h"

namespace nnlap::tracing {
namespace {

using onnx::need;
using onnx::NodeShapes;
using onnx::resolve_axis;

// Each rule is also given its first output's shape as declared, which may have free dimensions.
using Declared = std::optional<Shape>;

void keep_shape(NodeShapes& node, const Declared& /*declared*/) {
  node.set_type(node.type(0));
  node.set_shape(node.shape(0));
}

void keep_elements(NodeShapes& node, const Declared& /*declared*/) {
  node.set_shape(node.shape(0));
  if (const Numbers* const numbers = node.known_contents(0)) node.set_contents(*numbers);
}

void negate_elements(NodeShapes& node, const Declared& /*declared*/) {
  Numbers numbers = node.contents(0);
  for (double& number : numbers) number = -number;
  node.set_contents(std::move(numbers));
}

// Formats differ on the sign of a remainder, so that of a negative number stays unknown.
void take_remainders(NodeShapes& node, const Declared& /*declared*/) {
  const Numbers& divisors = node.contents(1);
  Numbers numbers = node.contents(0);
  need(divisors.size() == 1 || divisors.size() == numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double divisor = divisors[i % divisors.size()];
    numbers[i] = numbers[i] >= 0 && divisor > 0 ? std::fmod(numbers[i], divisor) : kUnknown;
  }
  node.set_contents(std::move(numbers));
}

void either_branch(NodeShapes& node, const Declared& declared) {
  if (node.shape(0) == node.shape(1)) keep_shape(node, declared);
}

// Gives the one free dimension the size at which the shape has `count` elements.
Shape solved(Shape shape, std::int64_t count) {
  const auto free = std::ranges::find(shape, kFreeDimension);
  if (free == shape.end()) return shape;
  *free = 1;
  need(is_fixed(shape) && element_count(shape) != 0);
  *free = count / element_count(shape);
  return shape;
}

void view_as_declared(NodeShapes& node, const Declared& declared) {
  need(declared.has_value());
  node.set_shape(solved(*declared, element_count(node.shape(0))));
}

void keep_rows(NodeShapes& node, const Declared& declared) {
  const Shape& input = node.shape(0);
  need(declared && !declared->empty() && !input.empty());
  if (is_fixed(*declared)) return;
  Shape shape(input.begin(), input.end() - 1);
  if (declared->size() != input.size())
    shape = solved({declared->begin(), declared->end() - 1}, element_count(shape));
  need(std::equal(shape.begin(), shape.end(), declared->begin(), [](auto size, auto stated) {
    return stated == kFreeDimension || stated == size;
  }));
  shape.push_back(declared->back());
  need(is_fixed(shape));
  node.set_shape(std::move(shape));
}

void reduce_segments(NodeShapes& node, const Declared& /*declared*/) {
  const Shape& data = node.shape(0);
  need(node.shape(1).size() <= data.size());
  Shape shape(data.begin() + std::ssize(node.shape(1)), data.end());
  shape.insert(shape.begin(), node.integers(2).at(0));
  node.set_shape(std::move(shape));
}

void gather_by_rows(NodeShapes& node, const Declared& /*declared*/) {
  const Shape& table = node.shape(0);
  Shape shape = node.shape(1);
  const std::int64_t addressed = node.integer("batch_dims", 0) + shape.at(shape.size() - 1);
  need(addressed >= 0 && addressed <= std::ssize(table));
  shape.pop_back();
  shape.insert(shape.end(), table.begin() + addressed, table.end());
  node.set_type(node.type(0));
  node.set_shape(std::move(shape));
}

void keep_top(NodeShapes& node, const Declared& /*declared*/) {
  Shape shape = node.shape(0);
  shape[resolve_axis(node.integer("axis", -1), shape.size())] = node.list("k", 1).at(0);
  node.set_shape(shape, 0);
  node.set_shape(shape, 1);
}

void resize_axes(NodeShapes& node, const Declared& /*declared*/) {
  const onnx::Integers axes = node.integers("axes");
  if (axes.empty() || !node.has_input(3)) return;
  Shape shape = node.shape(0);
  for (std::size_t i = 0; i < axes.size(); ++i)
    shape[resolve_axis(axes[i], shape.size())] = node.integers(3).at(i);
  node.set_shape(std::move(shape));
}

void sum_by_letters(NodeShapes& node, const Declared& /*declared*/) {
  const std::string_view equation = node.text("equation");
  need(contains(equation, "->") && !contains(equation, "."));
  const auto terms = tokens(equation, ",-> ");
  std::map<char, std::int64_t> sizes;
  for (std::size_t i = 0; i < node.op().inputs.size(); ++i) {
    for (std::size_t axis = 0; axis < terms.at(i).size(); ++axis)
      sizes[terms[i][axis]] = std::max(sizes[terms[i][axis]], node.shape(i).at(axis));
  }
  Shape shape;
  for (const char letter : terms.at(node.op().inputs.size())) shape.push_back(sizes.at(letter));
  node.set_type(node.type(0));
  node.set_shape(std::move(shape));
}

void count_elements(NodeShapes& node, const Declared& /*declared*/) {
  node.set_type(ElementType::kI64);
  node.set_shape({});
  node.set_contents({static_cast<double>(element_count(node.shape(0)))});
}

// The known elements of a row stay known beside those that are not.
void join_elements(NodeShapes& node, const Declared& /*declared*/) {
  Numbers numbers;
  for (std::size_t i = 0; i < node.op().inputs.size(); ++i) {
    const Shape& shape = node.shape(i);
    if (shape.size() != 1 || shape.front() > kMostKeptElements) return;
    const Numbers* const known = node.known_contents(i);
    std::ranges::copy(known != nullptr ? *known : Numbers(shape.front(), kUnknown),
                      std::back_inserter(numbers));
  }
  node.set_contents(std::move(numbers));
}

// Only a reduction to one element keeps its contents.
void reduce_elements(NodeShapes& node, const Declared& /*declared*/) {
  const Numbers* const numbers = node.known_contents(0);
  if (numbers == nullptr || numbers->empty() || !std::ranges::all_of(*numbers, is_known)) return;
  const std::string& type = node.op().type;
  double result = type == "ReduceMax" ? std::ranges::max(*numbers) : std::ranges::min(*numbers);
  if (type == "ReduceSum") result = std::reduce(numbers->begin(), numbers->end());
  if (type == "ReduceProd")
    result = std::reduce(numbers->begin(), numbers->end(), 1.0, std::multiplies());
  node.set_contents({result});
}

// These apply after ONNX's own rule for the type, if there is one.
struct FurtherRule {
  std::string_view types;
  void (*apply)(NodeShapes&, const Declared&);
};

constexpr auto kFurtherRules = std::to_array<FurtherRule>({
    {"Carried DYNAMIC_UPDATE_SLICE ReverseSequence RotaryEmbedding Scatter "
     "SimplifiedLayerNormalization TensorScatter ZEROS_LIKE com.microsoft:QuickGelu "
     "com.microsoft:RotaryEmbedding com.microsoft:SkipSimplifiedLayerNormalization "
     "RandomNormalLike RandomUniformLike",
     keep_shape},
    {"CastLike", keep_elements},
    {"Concat", join_elements},
    {"Either", either_branch},
    {"Einsum", sum_by_letters},
    {"GatherND", gather_by_rows},
    {"Mod", take_remainders},
    {"Neg", negate_elements},
    {"ReduceMax ReduceMin ReduceProd ReduceSum", reduce_elements},
    {"Resize", resize_axes},
    {"Rowwise", keep_rows},
    {"Segments", reduce_segments},
    {"Size", count_elements},
    {"TopK", keep_top},
    {"View", view_as_declared},
});

// Whether the operator's operands fit together, and give a shape that its declaration allows.
bool estimate(const Operator& op, std::span<TensorSpec> specs,
              std::span<std::optional<Numbers>> contents) {
  static const TypeIndex<FurtherRule> further_rules(kFurtherRules);
  if (op.outputs.empty() || op.outputs.front() == kNoValue) return false;
  // ONNX's Gather has no batches.
  if (op.type == "Gather" && op.integer("batch_dims", 0) != 0) return false;
  std::optional<Shape>& shape = specs[op.outputs.front()].shape;
  TensorSpec declared{.shape = std::exchange(shape, std::nullopt)};
  NodeShapes node(op, specs, contents);
  if (const onnx::ShapeRule* const rule = onnx::find_rule(op.type))
    onnx::try_rule([&] { rule->apply(node); });
  if (const FurtherRule* const rule = further_rules.find(op))
    onnx::try_rule([&] { rule->apply(node, declared.shape); });
  if (shape) return declared.admits(*shape);
  shape = std::move(declared.shape);
  return false;
}

}  // namespace

Estimates::Estimates(const Outline& outline, std::span<const KnownInput> inputs)
    : specs_(outline.specs), contents_(outline.contents) {
  name_dimensions(outline, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = outline.inputs[i];
    specs_[id].shape = inputs[i].shape;
    contents_[id].reset();
    // Unknown elements are followed too, so that those beside them stay known.
    if (const double elements = count(id); elements <= kMostKeptElements) {
      contents_[id] = inputs[i].contents;
      contents_[id]->resize(static_cast<std::size_t>(elements), kUnknown);
    }
  }
  for (const Operator& op : outline.operators) {
    if (estimate(op, specs_, contents_)) {
      fitting_ += has_misfit(op) ? 0 : 1;
    } else if (op.type == "Slice") {
      keep_unsliced_axes(op);
    }
  }
}

// ONNX's rules take these for granted, as they can of a model with its real inputs.
bool Estimates::has_misfit(const Operator& op) const {
  const auto differ = [](double a, double b) { return is_known(a) && is_known(b) && a != b; };
  const ValueId first = op.input(0);
  if (op.type == "Reshape") return differ(count(first), count(op.outputs.front()));
  if (op.type == "MatMul") return differ(size(first, -1), size(op.input(1), -2));
  if (is_any_of(op, "GRU LSTM RNN")) return differ(size(first, 1), size(op.input(5), 1));
  if (op.type != "Concat") return false;
  const std::int64_t joined = op.integer("axis", 1);
  return std::ranges::any_of(op.inputs, [&](ValueId other) {
    return differ(count(first) / size(first, joined), count(other) / size(other, joined));
  });
}

// Exporters slice one axis at a time, so an open bound must not hide the other axes.
void Estimates::keep_unsliced_axes(const Operator& slice) {
  const ValueId output = slice.outputs.empty() ? kNoValue : slice.outputs.front();
  const Numbers axes = list(slice, "axes", 3);
  const std::int64_t axis_count = rank(slice.input(0));
  if (output == kNoValue || is_known(count(output)) || axes.empty() || axis_count <= 0 ||
      !std::ranges::all_of(axes, is_known))
    return;
  Shape shape = *specs_[slice.input(0)].shape;
  for (const double axis : axes)
    shape[((whole(axis) % axis_count) + axis_count) % axis_count] = kFreeDimension;
  specs_[output].shape = std::move(shape);
}

// A file may declare inner shapes in the names of the inputs' dimensions.
void Estimates::name_dimensions(const Outline& outline, std::span<const KnownInput> inputs) {
  std::unordered_map<std::string_view, std::int64_t> sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& names = outline.specs[outline.inputs[i]].dimension_names;
    for (std::size_t axis = 0; axis < std::min(names.size(), inputs[i].shape.size()); ++axis)
      sizes.emplace(names[axis], inputs[i].shape[axis]);
  }
  sizes.erase("");
  for (TensorSpec& spec : specs_) {
    const std::size_t axes =
        std::min(spec.dimension_names.size(), spec.shape ? spec.shape->size() : 0);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      if (const auto found = sizes.find(spec.dimension_names[axis]); found != sizes.end())
        (*spec.shape)[axis] = found->second;
    }
  }
}

ElementType Estimates::type(ValueId id) const {
  return id == kNoValue ? ElementType::kOther : specs_[id].type;
}

std::int64_t Estimates::rank(ValueId id) const {
  return id != kNoValue && specs_[id].shape ? std::ssize(*specs_[id].shape) : -1;
}

double Estimates::size(ValueId id, std::int64_t axis) const {
  if (axis >= rank(id) || axis < -rank(id) || rank(id) < 0) return kUnknown;
  const std::int64_t size = (*specs_[id].shape)[axis < 0 ? axis + rank(id) : axis];
  return size < 0 ? kUnknown : static_cast<double>(size);
}

double Estimates::count(ValueId id) const {
  double count = rank(id) < 0 ? kUnknown : 1;
  for (std::int64_t axis = 0; axis < rank(id); ++axis) count *= size(id, axis);
  return count;
}

std::span<const double> Estimates::contents(ValueId id) const {
  if (id == kNoValue || !contents_[id]) return {};
  return *contents_[id];
}

double Estimates::element(ValueId id, std::size_t index) const {
  const std::span<const double> numbers = contents(id);
  if (numbers.size() == 1) return numbers.front();
  return index < numbers.size() ? numbers[index] : kUnknown;
}

Numbers Estimates::list(const Operator& op, std::string_view attribute, std::size_t operand) const {
  if (const Attribute* const found = op.attribute(attribute))
    return {found->integers.begin(), found->integers.end()};
  const std::span<const double> numbers = contents(op.input(operand));
  return {numbers.begin(), numbers.end()};
}

}  // namespace nnlap::tracing
