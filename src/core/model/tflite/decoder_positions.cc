#include "core/model/tflite/decoder_positions.h"

#include <algorithm>
#include <initializer_list>
#include <span>

namespace nnlap::tflite {
namespace {

bool has_type_among(const Operator& op, std::initializer_list<std::string_view> types) {
  return !op.custom && std::ranges::find(types, op.type) != types.end();
}

bool keeps_numbers(const Operator& op) {
  return has_type_among(op, {"RESHAPE", "CAST", "SQUEEZE", "EXPAND_DIMS"});
}

// The size of the only axis that is longer than 1, or else 0.
std::int64_t only_long_axis(std::span<const std::int64_t> sizes) {
  const auto is_long = [](std::int64_t size) { return size > 1; };
  return std::ranges::count_if(sizes, is_long) == 1 ? *std::ranges::find_if(sizes, is_long) : 0;
}

}  // namespace

PositionUses::PositionUses(const Model& model, std::size_t subgraph, ValueId positions)
    : model_(&model) {
  const bool is_lone = element_count(shape_of(positions)) == 1;
  origins_[positions] = is_lone ? Origin::kLonePosition : Origin::kPositions;
  for (const Operator* op : model.operators_under(subgraph)) {
    if (op->outputs.empty()) continue;
    follow(*op);
    note_update(*op);
    note_range(*op);
    note_mask(*op);
  }
}

PositionUses::Origin PositionUses::origin_of(ValueId id) const {
  if (id == kNoValue || model_->values[id].constant) return Origin::kConstants;
  const auto found = origins_.find(id);
  return found == origins_.end() ? Origin::kAnything : found->second;
}

bool PositionUses::is_positional(ValueId id) const {
  return origin_of(id) == Origin::kLonePosition || origin_of(id) == Origin::kPositions;
}

Shape PositionUses::shape_of(ValueId id) const {
  if (id == kNoValue) return {};
  const Shape shape = model_->values[id].spec.shape.value_or(Shape());
  return is_fixed(shape) ? shape : Shape();
}

void PositionUses::follow(const Operator& op) {
  Origin origin = op.inputs.empty() ? Origin::kAnything : Origin::kConstants;
  for (const ValueId input : op.inputs) origin = std::max(origin, origin_of(input));
  const bool copies = keeps_numbers(op) || has_type_among(op, {"SLICE", "STRIDED_SLICE"});
  if (origin == Origin::kLonePosition && (!copies || origin_of(op.input(0)) != origin))
    origin = Origin::kPositions;
  for (const ValueId output : op.outputs) origins_[output] = origin;

  if (has_type_among(op, {"CONCATENATION", "PACK"})) joiners_[op.outputs.front()] = &op;
  if (!has_type_among(op, {"STABLEHLO_COMPOSITE"})) return;
  const std::vector<ValueId>& parameters = model_->subgraphs[op.bodies.front()].inputs;
  for (std::size_t i = 0; i < std::min(parameters.size(), op.inputs.size()); ++i) {
    Origin& known = origins_.try_emplace(parameters[i], Origin::kConstants).first->second;
    known = std::max(known, origin_of(op.inputs[i]));
  }
}

void PositionUses::note_update(const Operator& op) {
  const ValueId start = op.input(2);
  if (!has_type_among(op, {"DYNAMIC_UPDATE_SLICE"}) || !is_positional(start)) return;
  const Shape whole = shape_of(op.input(0));
  const Shape part = shape_of(op.input(1));
  if (whole.size() != part.size()) return;
  // A start that is not seen by axis might move along any.
  std::vector<ValueId> starts(whole.size(), start);
  if (const auto joiner = joiners_.find(start);
      joiner != joiners_.end() && joiner->second->inputs.size() == starts.size())
    starts = joiner->second->inputs;
  std::vector<SlotUpdate> moving;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (is_positional(starts[axis]) && (part[axis] < whole[axis] || starts[axis] != start))
      moving.push_back({whole[axis], part[axis], origin_of(starts[axis]) == Origin::kLonePosition});
  }
  if (moving.size() == 1) updates_[&op] = moving.front();
}

void PositionUses::note_range(const Operator& op) {
  std::int64_t range = 0;
  if (has_type_among(op, {"ONE_HOT"}) && is_positional(op.input(0))) {
    range = only_long_axis(shape_of(op.outputs.front()));
  } else if (has_type_among(op, {"SCATTER_ND"}) && is_positional(op.input(0))) {
    const Shape indices = shape_of(op.input(0));
    const Shape whole = shape_of(op.outputs.front());
    if (!indices.empty() && indices.back() <= std::ssize(whole))
      range = only_long_axis(std::span(whole).first(indices.back()));
  } else if (has_type_among(
                 op, {"EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"})) {
    for (const std::size_t side : {0U, 1U}) {
      if (is_positional(op.input(side)) && origin_of(op.input(1 - side)) == Origin::kConstants)
        range = only_long_axis(shape_of(op.input(1 - side)));
    }
  }
  if (range > 0) ranges_.insert(range);
}

// A table of rotations is looked up by position too, and only the softmax tells the two apart.
void PositionUses::note_mask(const Operator& op) {
  if (has_type_among(op, {"ADD", "SUB", "SELECT", "SELECT_V2"})) {
    for (const ValueId input : op.inputs) {
      const Shape shape = is_positional(input) ? shape_of(input) : Shape();
      if (!shape.empty() && shape.back() > 1) masked_[op.outputs.front()] = shape.back();
    }
  }
  const auto masked = masked_.find(op.input(0));
  if (masked == masked_.end()) return;
  if (keeps_numbers(op)) masked_[op.outputs.front()] = masked->second;
  if (has_type_among(op, {"SOFTMAX"})) masks_.insert(masked->second);
}

}  // namespace nnlap::tflite
