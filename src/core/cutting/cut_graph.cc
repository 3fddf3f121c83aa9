#include "core/cutting/cut_graph.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/cutting/components.h"
#include "core/model/matrix_operators.h"
#include "core/model/read.h"

namespace nnlap {
namespace {

// Writing an element takes about as long as this many multiply-accumulates.
constexpr double kWorkOfElement = 10;

// Inner shapes that are not binding are for the inputs' declared ones, with 1 for each free size.
bool are_declared(const Signature& signature, std::span<const Shape> input_shapes) {
  return std::ranges::equal(signature.inputs, input_shapes,
                            [](const TensorSpec& spec, const Shape& shape) {
                              Shape declared = spec.shape.value_or(Shape());
                              std::ranges::replace(declared, kFreeDimension, 1);
                              return declared == shape;
                            });
}

}  // namespace

CutGraph::CutGraph(const Model& model, const Signature& signature,
                   std::span<const Shape> input_shapes, std::span<const LearnedTensor> learned)
    : model_(&model),
      signature_(signature),
      dataflow_(model, signature.subgraph),
      values_(infer_values(model, signature, input_shapes)),
      unit_of_(graph().operators.size()) {
  if (!traits_of(model.format).graph.shapes_are_binding && !are_declared(signature, input_shapes)) {
    for (ValueId id = 0; id < values_.size(); ++id) {
      if (dataflow_.producer(id)) values_[id].shape.reset();
    }
  }
  learn(learned);

  const std::vector<bool> placed = find_placed();
  const auto needs = find_needs(placed);
  std::vector<bool> is_needed(placed.size());
  std::vector<std::size_t> roots;
  for (const std::size_t op : dataflow_.live_operators()) {
    for (const std::size_t need : needs[op]) is_needed[need] = true;
    if (placed[op]) roots.push_back(op);
  }
  std::ranges::stable_partition(roots, [&](std::size_t op) { return !is_needed[op]; });
  for (std::vector<std::size_t>& operators : find_components(needs, roots))
    add_unit(std::move(operators));
}

void CutGraph::learn(std::span<const LearnedTensor> learned) {
  const std::vector<Operator>& operators = graph().operators;
  for (const auto& [op, output, type, shape] : learned) {
    if (op >= operators.size() || output >= operators[op].outputs.size() ||
        operators[op].outputs[output] == kNoValue)
      throw usage_error("the model has no output {} of operator {}", output, op);
    TensorSpec& spec = values_[operators[op].outputs[output]];
    if ((spec.type != ElementType::kOther && spec.type != type) ||
        (spec.has_fixed_shape() && spec.shape != shape)) {
      throw usage_error("{} makes {} {}, not {} {}", describe(op), name_of(spec.type),
                        spec.shape_text(), name_of(type), format_shape(shape));
    }
    spec.type = type;
    spec.shape = shape;
  }
}

// A follower that makes one of the model's outputs needs a place of its own as well.
std::vector<bool> CutGraph::find_placed() const {
  std::vector<bool> placed(unit_of_.size());
  for (const std::size_t op : dataflow_.live_operators()) placed[op] = !dataflow_.is_follower(op);
  for (const ValueId id : graph().outputs) {
    if (const auto op = dataflow_.producer(id)) placed[*op] = true;
  }
  return placed;
}

// Two operators that must stay together are said to need each other.
std::vector<std::vector<std::size_t>> CutGraph::find_needs(const std::vector<bool>& placed) const {
  std::vector<std::vector<std::size_t>> needs(placed.size());
  const auto join = [&](std::size_t op, std::optional<std::size_t>& previous) {
    if (previous) {
      needs[op].push_back(*previous);
      needs[*previous].push_back(op);
    }
    previous = op;
  };
  std::optional<std::size_t> latest_stateful;
  std::optional<std::size_t> first;
  for (const std::size_t op : dataflow_.live_operators()) {
    if (!placed[op]) continue;
    // Engines fuse QuantizeLinear with what comes before it.
    const std::string& type = graph().operators[op].type;
    const bool trails =
        dataflow_.is_follower(op) || type == "QuantizeLinear" || type.ends_with(":QuantizeLinear");
    for (const ValueId id : dataflow_.sources(op)) {
      const auto producer = dataflow_.producer(id);
      if (!producer) continue;
      needs[op].push_back(*producer);
      if (trails || !can_cross(id)) needs[*producer].push_back(op);
    }
    if (dataflow_.keeps_state(op)) join(op, latest_stateful);
    // A constant output is no work for a segment of its own.
    if (!first || (dataflow_.is_follower(op) && needs[op].empty()) ||
        (dataflow_.is_follower(*first) && needs[op].empty()))
      join(op, first);
  }
  return needs;
}

void CutGraph::add_unit(std::vector<std::size_t> operators) {
  std::ranges::sort(operators);
  for (const std::size_t op : operators) unit_of_[op] = units_.size();
  Unit unit{std::move(operators)};
  std::set<ValueId> inputs;
  for (const std::size_t index : unit.operators) {
    const Operator& op = graph().operators[index];
    for (const ValueId id : dataflow_.sources(index)) {
      if (maker_of(id) != units_.size()) inputs.insert(id);
    }
    unit.multiply_accumulates += multiply_accumulates(op, values_).value_or(0);
    for (const ValueId id : op.outputs) {
      const bool known = id != kNoValue && values_[id].has_fixed_shape();
      unit.work +=
          kWorkOfElement * static_cast<double>(known ? element_count(*values_[id].shape) : 1);
    }
  }
  unit.work += unit.multiply_accumulates;
  unit.inputs.assign(inputs.begin(), inputs.end());
  units_.push_back(std::move(unit));
}

std::optional<std::size_t> CutGraph::maker_of(ValueId id) const {
  const auto op = dataflow_.producer(id);
  return op ? unit_of(*op) : std::nullopt;
}

bool CutGraph::can_cross(ValueId id) const {
  const TensorSpec& spec = values_[id];
  return !dataflow_.is_data_shaped(id) && size_of(spec.type) != 0 && spec.has_fixed_shape() &&
         element_count(*spec.shape) > 0;
}

std::vector<ValueId> CutGraph::unknown_values() const {
  std::set<ValueId> unknown;
  for (const std::size_t op : dataflow_.live_operators()) {
    for (const ValueId id : dataflow_.sources(op)) {
      const TensorSpec& spec = values_[id];
      const bool untyped =
          spec.type == ElementType::kOther && traits_of(model_->format).graph.omits_inner_types;
      const bool open = untyped || (size_of(spec.type) != 0 && !spec.has_fixed_shape());
      if (open && dataflow_.producer(id) && !dataflow_.is_data_shaped(id)) unknown.insert(id);
    }
  }
  return {unknown.begin(), unknown.end()};
}

LearnedTensor CutGraph::as_learned(ValueId id, ElementType type, Shape shape) const {
  const std::size_t op = *dataflow_.producer(id);
  const std::vector<ValueId>& outputs = graph().operators[op].outputs;
  return {op, static_cast<std::size_t>(std::ranges::find(outputs, id) - outputs.begin()), type,
          std::move(shape)};
}

std::vector<std::size_t> CutGraph::operators_of(std::span<const std::size_t> units) const {
  std::set<std::size_t> found;
  std::vector<std::size_t> pending;
  for (const std::size_t unit : units)
    std::ranges::copy(units_[unit].operators, std::back_inserter(pending));
  while (!pending.empty()) {
    const std::size_t op = pending.back();
    pending.pop_back();
    if (!found.insert(op).second) continue;
    for (const ValueId id : dataflow_.operands(op)) {
      const auto producer = dataflow_.producer(id);
      if (producer && dataflow_.is_follower(*producer)) pending.push_back(*producer);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<IndexRange> CutGraph::ranges_of(std::span<const std::size_t> units) const {
  std::set<std::size_t> operators;
  for (const std::size_t unit : units)
    operators.insert(units_[unit].operators.begin(), units_[unit].operators.end());
  std::vector<IndexRange> ranges;
  std::size_t next_placed = unit_of_.size();
  for (const std::size_t op : operators) {
    if (op != next_placed) ranges.push_back({op});
    ranges.back().last = op;
    for (next_placed = op + 1; next_placed < unit_of_.size() && !unit_of_[next_placed];)
      ++next_placed;
  }
  return ranges;
}

std::string CutGraph::describe(std::size_t op) const {
  const Operator& found = graph().operators[op];
  return fmt::format("operator {} ({} '{}')", op, found.type, model_->label_of(found));
}

}  // namespace nnlap
