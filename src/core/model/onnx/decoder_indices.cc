#include "core/model/onnx/decoder_indices.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/model/onnx/decoder_graph.h"

namespace nnlap::onnx {
namespace {

// False for kUnknownIndex too.
bool is_small(double number) {
  return std::abs(number) <= std::numeric_limits<std::int32_t>::max();
}

using IndexOperands = std::array<double, 3>;

struct IndexRule {
  std::string_view type;
  std::size_t operands;
  double (*apply)(IndexOperands);
};

constexpr auto kIndexRules = std::to_array<IndexRule>({
    {"Add", 2, [](IndexOperands x) { return x[0] + x[1]; }},
    {"Clip", 2, [](IndexOperands x) { return std::max(x[0], x[1]); }},
    {"Clip", 3, [](IndexOperands x) { return std::min(std::max(x[0], x[1]), x[2]); }},
    {"Equal", 2, [](IndexOperands x) { return x[0] == x[1] ? 1.0 : 0.0; }},
    {"Max", 2, [](IndexOperands x) { return std::max(x[0], x[1]); }},
    {"Min", 2, [](IndexOperands x) { return std::min(x[0], x[1]); }},
    {"Mul", 2, [](IndexOperands x) { return x[0] * x[1]; }},
    {"Neg", 1, [](IndexOperands x) { return -x[0]; }},
    {"Not", 1, [](IndexOperands x) { return x[0] == 0 ? 1.0 : 0.0; }},
    {"Sub", 2, [](IndexOperands x) { return x[0] - x[1]; }},
    {"Where", 3, [](IndexOperands x) { return x[0] != 0 ? x[1] : x[2]; }},
});

// The places from `start` to `end`, either of which may count from the back.
IndexList part_of(const IndexList& list, double start, double end) {
  const auto size = static_cast<double>(list.size());
  const auto place = [&](double bound) {
    return static_cast<std::int64_t>(std::clamp(bound < 0 ? bound + size : bound, 0.0, size));
  };
  const std::int64_t count = std::max<std::int64_t>(place(end) - place(start), 0);
  if (list.is_uniform()) return IndexList::filled(count, list.at(0));
  return {count, [&](std::int64_t i) { return list.at(place(start) + i); }};
}

IndexList converted(const IndexList& list, ElementType type) {
  const auto element = [&](std::int64_t i) {
    const double number = list.at(i);
    if (type == ElementType::kBool && std::abs(number) > 0) return 1.0;
    return is_float(type) ? number : std::trunc(number);
  };
  if (list.is_uniform()) return IndexList::filled(list.size(), element(0));
  return {list.size(), element};
}

}  // namespace

IndexList IndexList::filled(std::int64_t size, double number) {
  IndexList list(size, [&](std::int64_t) { return number; });
  list.is_uniform_ = true;
  return list;
}

double IndexList::at(std::int64_t place) const {
  if (is_uniform() && size_ > 0) return kept_.front();
  if (place < 0 || place >= size_) return kUnknownIndex;
  if (place < kEnd) return kept_[place];
  return size_ - place <= kEnd ? kept_[std::ssize(kept_) - (size_ - place)] : kUnknownIndex;
}

IndexTracer::IndexTracer(const Model& model, std::vector<TensorSpec> specs)
    : specs_(std::move(specs)) {
  for (ValueId id = 0; id < model.values.size(); ++id) {
    if (const auto& numbers = model.values[id].contents)
      set(id, {std::ssize(*numbers), [&](std::int64_t i) { return (*numbers)[i]; }});
  }
}

void IndexTracer::set(ValueId id, IndexList list) {
  if (!specs_[id].has_fixed_shape() || size_of_list(id) == list.size())
    lists_.insert_or_assign(id, std::move(list));
}

void IndexTracer::apply(const Operator& op) {
  if (op.outputs.size() != 1 || op.outputs.front() == kNoValue) return;
  if (std::optional<IndexList> list = result_of(op)) set(op.outputs.front(), std::move(*list));
}

const IndexList* IndexTracer::find(ValueId id) const {
  const auto found = lists_.find(id);
  return found == lists_.end() ? nullptr : &found->second;
}

std::optional<std::int64_t> IndexTracer::length_of(ValueId id, std::int64_t axis) const {
  if (id == kNoValue) return std::nullopt;
  const auto& shape = specs_[id].shape;
  if (!shape || axis < -std::ssize(*shape) || axis >= std::ssize(*shape)) return std::nullopt;
  const std::int64_t length = (*shape)[axis < 0 ? axis + std::ssize(*shape) : axis];
  return length < 0 ? std::nullopt : std::optional(length);
}

std::pair<std::vector<IndexTracer::Bounds>, bool> IndexTracer::bounds_of(
    const Operator& slice) const {
  std::vector<Bounds> all;
  const IndexList* const starts = find(slice.input(1));
  const IndexList* const either = starts != nullptr ? starts : find(slice.input(2));
  // OpenVINO's StridedSlice has masks that overrule its bounds.
  if (either == nullptr || slice.type != "Slice") return {all, false};
  for (std::int64_t i = 0; i < std::ssize(either->ends()); ++i) {
    const double axis =
        slice.input(3) == kNoValue ? static_cast<double>(i) : number_of(slice.input(3), i);
    if (!is_small(axis) || (slice.input(4) != kNoValue && number_of(slice.input(4), i) != 1))
      continue;
    all.push_back({std::llround(axis), number_of(slice.input(1), i), number_of(slice.input(2), i)});
  }
  return {all, std::ssize(all) == either->size()};
}

double IndexTracer::number_of(ValueId id, std::int64_t place) const {
  const IndexList* const list = find(id);
  return list == nullptr ? kUnknownIndex : list->at(place);
}

// Nothing unless its shape is known to be a list's.
std::optional<std::int64_t> IndexTracer::size_of_list(ValueId id) const {
  const auto& shape = specs_[id].shape;
  if (!shape || !is_fixed(*shape)) return std::nullopt;
  std::int64_t size = 1;
  for (const std::int64_t length : *shape) {
    if (length != 1 && std::exchange(size, length) != 1) return std::nullopt;
  }
  return size;
}

std::optional<IndexList> IndexTracer::result_of(const Operator& op) const {
  const std::string& type = op.known_type();
  if (type == "Shape") return shape_list(op);
  if (type == "ConstantOfShape" || type == "Expand" || type == "Tile") return repeated(op);
  const IndexList* const first = find(op.input(0));
  if (first == nullptr) return std::nullopt;
  if (type == "Cast") return converted(*first, specs_[op.outputs.front()].type);
  if (only_rearranges(op)) return *first;
  if (type == "Range") return counted(op);
  if (type == "Concat") return joined(op);
  if (type == "CumSum" || type == "ReduceSum") return summed(op, *first);
  if (type == "Gather") return gathered(op, *first);
  if (type == "Slice") return sliced(op, *first);
  return combined(op);
}

std::optional<IndexList> IndexTracer::shape_list(const Operator& op) const {
  if (op.input(0) == kNoValue) return std::nullopt;
  const auto& shape = specs_[op.input(0)].shape;
  if (!shape) return std::nullopt;
  const IndexList sizes(std::ssize(*shape), [&](std::int64_t axis) {
    return (*shape)[axis] < 0 ? kUnknownIndex : static_cast<double>((*shape)[axis]);
  });
  return part_of(sizes, static_cast<double>(op.integer("start", 0)),
                 static_cast<double>(op.integer("end", sizes.size())));
}

std::optional<IndexList> IndexTracer::counted(const Operator& op) const {
  const double start = number_of(op.input(0));
  const double step = number_of(op.input(2));
  const double count = std::ceil((number_of(op.input(1)) - start) / step);
  if (!is_small(count) || count < 0) return std::nullopt;
  return IndexList(std::llround(count),
                   [&](std::int64_t i) { return start + (static_cast<double>(i) * step); });
}

std::optional<IndexList> IndexTracer::repeated(const Operator& op) const {
  const IndexList* const list = find(op.input(0));
  if (list == nullptr) return std::nullopt;
  const auto size = size_of_list(op.outputs.front());
  if (op.type == "ConstantOfShape") {
    const Attribute* const value = op.attribute("value");
    if (!size || value == nullptr || value->reals.empty()) return std::nullopt;
    return IndexList::filled(*size, value->reals.front());
  }
  if (size && list->is_uniform()) return IndexList::filled(*size, list->at(0));
  // Spreading positions over a batch of one leaves them as they are.
  const IndexList* const factors = find(op.input(1));
  const auto is_one = [](double factor) { return factor == 1; };
  if (size != list->size() && (factors == nullptr || !std::ranges::all_of(factors->ends(), is_one)))
    return std::nullopt;
  return *list;
}

std::optional<IndexList> IndexTracer::joined(const Operator& op) const {
  std::int64_t size = 0;
  for (const ValueId part : op.inputs) {
    if (find(part) == nullptr) return std::nullopt;
    size += find(part)->size();
    if (!is_small(static_cast<double>(size))) return std::nullopt;
  }
  return IndexList(size, [&](std::int64_t place) {
    for (const ValueId part : op.inputs) {
      if (place < find(part)->size()) return find(part)->at(place);
      place -= find(part)->size();
    }
    return kUnknownIndex;
  });
}

std::optional<IndexList> IndexTracer::combined(const Operator& op) const {
  std::span<const ValueId> inputs = op.inputs;
  if (inputs.back() == kNoValue) inputs = inputs.first(inputs.size() - 1);
  const auto* const rule = std::ranges::find_if(kIndexRules, [&](const IndexRule& each) {
    return each.type == op.known_type() && each.operands == inputs.size();
  });
  if (rule == kIndexRules.end()) return std::nullopt;
  std::int64_t size = 1;
  bool is_uniform = true;
  for (const ValueId input : inputs) {
    const IndexList* const list = find(input);
    if (list == nullptr || (size != 1 && list->size() != 1 && list->size() != size))
      return std::nullopt;
    if (size == 1) size = list->size();
    is_uniform &= list->is_uniform();
  }
  const auto element = [&](std::int64_t place) {
    IndexOperands operands{};
    std::ranges::transform(inputs, operands.begin(),
                           [&](ValueId input) { return number_of(input, place); });
    const bool is_known = std::ranges::none_of(operands, [](double x) { return std::isnan(x); });
    return is_known ? rule->apply(operands) : kUnknownIndex;
  };
  return is_uniform ? IndexList::filled(size, element(0)) : IndexList(size, element);
}

// Only of a uniform list, as a mask is.
std::optional<IndexList> IndexTracer::summed(const Operator& op, const IndexList& list) const {
  if (!list.is_uniform()) return std::nullopt;
  if (op.type == "ReduceSum") {
    if (size_of_list(op.outputs.front()) != 1) return std::nullopt;
    return IndexList::filled(1, list.at(0) * static_cast<double>(list.size()));
  }
  const double axis = number_of(op.input(1));
  if (!is_small(axis) || length_of(op.input(0), std::llround(axis)) != list.size() ||
      op.integer("reverse", 0) != 0)
    return std::nullopt;
  const std::int64_t own = op.integer("exclusive", 0) == 0 ? 1 : 0;
  return IndexList(list.size(),
                   [&](std::int64_t i) { return list.at(0) * static_cast<double>(i + own); });
}

std::optional<IndexList> IndexTracer::gathered(const Operator& op, const IndexList& list) const {
  const IndexList* const places = find(op.input(1));
  if (places == nullptr) return std::nullopt;
  const auto length = list.size() == 1 ? 1 : length_of(op.input(0), lookup_axis(op));
  if (length == 1 && places->size() == 1) return list;
  if (length != list.size()) return std::nullopt;
  return IndexList(places->size(), [&](std::int64_t i) {
    if (!is_small(places->at(i))) return kUnknownIndex;
    const std::int64_t place = std::llround(places->at(i));
    return list.at(place < 0 ? place + list.size() : place);
  });
}

std::optional<IndexList> IndexTracer::sliced(const Operator& op, const IndexList& list) const {
  const auto [all, are_all] = bounds_of(op);
  if (!are_all) return std::nullopt;
  IndexList part = list;
  for (const auto& [axis, start, end] : all) {
    if (std::isnan(start) || std::isnan(end)) return std::nullopt;
    const auto length = list.size() == 1 ? 1 : length_of(op.input(0), axis);
    if (length == list.size()) {
      part = part_of(part, start, end);
    } else if (length != 1 || start > 0 || end < 1) {
      return std::nullopt;
    }
  }
  return part;
}

}  // namespace nnlap::onnx
