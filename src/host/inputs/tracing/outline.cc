#include "host/inputs/tracing/outline.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/model/matrix_operators.h"

namespace nnlap::tracing {
namespace {

using Values = std::vector<ValueId>;

ValueId value_at(const Values& values, std::size_t index) {
  return index < values.size() ? values[index] : kNoValue;
}

// Adds one model to an outline, with each body in the place of the operator that calls it.
class Flattener {
 public:
  Flattener(const Model& model, Outline& outline)
      : model_(&model),
        outline_(&outline),
        first_(outline.specs.size()),
        is_tflite_(model.format == ModelFormat::kTflite || model.format == ModelFormat::kCircle),
        added_(model.subgraphs.size()) {
    for (const Value& value : model.values) {
      const TensorSpec& spec = value.spec;
      outline.specs.push_back(
          {.type = spec.type, .shape = spec.shape, .dimension_names = spec.dimension_names});
      outline.contents.push_back(value.contents);
    }
  }

  Values inputs_of(std::size_t subgraph) const {
    return renumbered(model_->subgraphs[subgraph].inputs);
  }
  Values outputs_of(std::size_t subgraph) const {
    return renumbered(model_->subgraphs[subgraph].outputs);
  }

  void add_graph(std::size_t subgraph) {
    added_[subgraph] = true;
    ++depth_;
    for (const Operator& op : model_->subgraphs[subgraph].operators) add_operator(op);
    --depth_;
  }

 private:
  ValueId renumbered(ValueId id) const { return id == kNoValue ? id : first_ + id; }
  Values renumbered(Values ids) const {
    for (ValueId& id : ids) id = renumbered(id);
    return ids;
  }

  void add_operator(const Operator& original) {
    if (original.inputs.empty() && original.type == "Constant") return;
    Operator op{.type = original.known_type(),
                .name = original.type,
                .inputs = renumbered(original.inputs),
                .outputs = renumbered(original.outputs),
                .attributes = original.attributes,
                .bodies = original.bodies};
    if (matrix_operands(original) && value_at(op.outputs, 0) != kNoValue)
      outline_->products.push_back(op.outputs.front());
    if (can_enter(op)) {
      add_call(op);
    } else if (is_tflite_) {
      translate_tflite(std::move(op), *outline_);
    } else {
      outline_->operators.push_back(std::move(op));
    }
  }

  // A body that several operators call is entered once, which keeps the outline's size linear.
  bool can_enter(const Operator& op) const {
    return !op.bodies.empty() && depth_ < limits::kNesting.most &&
           std::ranges::none_of(op.bodies, [&](std::size_t body) { return added_[body]; });
  }

  void add_call(const Operator& op) {
    if (is_any_of(op, "If IF") && op.bodies.size() == 2) {
      join_branches(op);
    } else if (op.type == "Loop") {
      join_loop(op);
    } else if (op.type == "WHILE") {
      join_while(op);
    } else {
      const char* const type = is_tflite_ ? "Identity" : "Part";
      bind(op, type, op.inputs, inputs_of(op.bodies.front()));
      bind(op, type, outputs_of(op.bodies.front()), op.outputs);
    }
    for (const std::size_t body : op.bodies) {
      if (!added_[body]) add_graph(body);
    }
  }

  void emit(const Operator& cause, std::string type, Values inputs, ValueId output) {
    outline_->operators.push_back({.type = std::move(type),
                                   .name = cause.name,
                                   .inputs = std::move(inputs),
                                   .outputs = {output}});
  }

  // Pairs the lists from their ends, since a caller's first operands are its own.
  void bind(const Operator& cause, const char* type, const Values& from, const Values& to) {
    for (std::size_t i = 1; i <= std::min(from.size(), to.size()); ++i)
      emit(cause, type, {from[from.size() - i]}, to[to.size() - i]);
  }

  void join_branches(const Operator& op) {
    emit(op, "If", {op.input(0)}, kNoValue);
    for (const std::size_t body : op.bodies) bind(op, "Identity", op.inputs, inputs_of(body));
    const Values first = outputs_of(op.bodies[0]);
    const Values second = outputs_of(op.bodies[1]);
    for (std::size_t i = 0; i < op.outputs.size(); ++i)
      emit(op, "Either", {value_at(first, i), value_at(second, i)}, op.outputs[i]);
  }

  // A counter takes each value of a range, so what it indexes tells how far it may count.
  void emit_counter(const Operator& loop, ValueId limit, ValueId counter) {
    const ValueId range = outline_->add_value();
    emit(loop, "Range", {outline_->add_constant({}, {0}), limit, outline_->add_constant({}, {1})},
         range);
    emit(loop, "Part", {range}, counter);
  }

  // The body takes (counter, condition, states...), and gives (condition, states..., rows...).
  void join_loop(const Operator& op) {
    const Values parameters = inputs_of(op.bodies.front());
    const Values results = outputs_of(op.bodies.front());
    emit(op, "Loop", {op.input(0), op.input(1), value_at(results, 0)}, kNoValue);
    emit_counter(op, op.input(0), value_at(parameters, 0));
    for (std::size_t i = 1; i < parameters.size(); ++i)
      emit(op, "Carried", {op.input(i), value_at(results, i - 1)}, parameters[i]);
    for (std::size_t i = 0; i < op.outputs.size(); ++i)
      emit(op, i + 2 < parameters.size() ? "Identity" : "Part", {value_at(results, i + 1)},
           op.outputs[i]);
  }

  // Both bodies take the states. The first gives the condition, and the second the next states.
  void join_while(const Operator& op) {
    const Values tested = inputs_of(op.bodies[0]);
    const Values parameters = inputs_of(op.bodies[1]);
    const Values results = outputs_of(op.bodies[1]);
    emit(op, "Loop", {kNoValue, value_at(outputs_of(op.bodies[0]), 0)}, kNoValue);
    std::unordered_map<ValueId, ValueId> limit_of;
    for (const Operator& test : model_->subgraphs[op.bodies[0]].operators) {
      if (test.type == "LESS")
        limit_of.emplace(renumbered(test.input(0)), renumbered(test.input(1)));
    }
    for (std::size_t i = 0; i < std::min(tested.size(), parameters.size()); ++i) {
      // A body has no outer values, so constants reach it as states that it leaves alone.
      if (value_at(results, i) == parameters[i]) {
        emit(op, "Identity", {op.input(i)}, tested[i]);
      } else {
        emit(op, "Carried", {op.input(i), value_at(results, i)}, tested[i]);
      }
      const auto limit = limit_of.find(tested[i]);
      if (limit != limit_of.end() && is_integer(outline_->specs[tested[i]].type)) {
        emit_counter(op, limit->second, parameters[i]);
      } else {
        emit(op, "Identity", {tested[i]}, parameters[i]);
      }
    }
    bind(op, "Identity", tested, op.outputs);
  }

  const Model* model_;
  Outline* outline_;
  ValueId first_;  // The outline's number for the model's first value.
  bool is_tflite_;
  std::vector<bool> added_;  // By subgraph.
  std::size_t depth_ = 0;
};

// Depth first and without recursion. A cycle, which only a damaged model has, is cut anywhere.
void sort_operators(Outline& outline) {
  std::vector<Operator> unsorted = std::exchange(outline.operators, {});
  std::vector<const Operator*> producers(outline.specs.size());
  for (const Operator& op : unsorted) {
    for (const ValueId output : op.outputs) {
      if (output != kNoValue) producers[output] = &op;
    }
  }
  std::vector<bool> seen(unsorted.size());
  std::vector<std::pair<std::size_t, std::size_t>> path;  // An operator, and its next operand.
  const auto enter = [&](const Operator* op) {
    if (op == nullptr || seen[op - unsorted.data()]) return;
    seen[path.emplace_back(op - unsorted.data(), 0).first] = true;
  };
  for (const Operator& root : unsorted) {
    for (enter(&root); !path.empty();) {
      Operator& op = unsorted[path.back().first];
      const std::size_t operand = path.back().second++;
      if (operand >= (op.type == "Carried" ? 1 : op.inputs.size())) {
        outline.operators.push_back(std::move(op));
        path.pop_back();
      } else if (op.input(operand) != kNoValue) {
        enter(producers[op.inputs[operand]]);
      }
    }
  }
}

}  // namespace

ValueId Outline::add_value() {
  specs.emplace_back();
  contents.emplace_back();
  return specs.size() - 1;
}

ValueId Outline::add_constant(Shape shape, Numbers integers) {
  specs.push_back({.type = ElementType::kI64, .shape = std::move(shape)});
  contents.emplace_back(std::move(integers));
  return specs.size() - 1;
}

Outline make_outline(std::span<const EntryPoint> parts, const Wiring& wiring) {
  Outline outline;
  std::vector<Values> inputs;
  std::vector<Values> outputs;
  for (const auto& [model, signature] : parts) {
    Flattener flattener(*model, outline);
    flattener.add_graph(signature->subgraph);
    inputs.push_back(flattener.inputs_of(signature->subgraph));
    outputs.push_back(flattener.outputs_of(signature->subgraph));
  }
  const auto connect = [&](ValueId from, Port to) {
    outline.operators.push_back(
        {.type = "Identity", .inputs = {from}, .outputs = {inputs[to.segment][to.index]}});
  };
  for (const auto [part, index] : wiring.inputs) outline.inputs.push_back(inputs[part][index]);
  for (const auto [part, index] : wiring.outputs) outline.outputs.push_back(outputs[part][index]);
  for (const Link& link : wiring.links)
    connect(outputs[link.from.segment][link.from.index], link.to);
  for (const Fork& fork : wiring.forks) connect(outline.inputs[fork.input], fork.to);
  sort_operators(outline);
  fold_remainders(outline);
  return outline;
}

bool is_any_of(const Operator& op, std::string_view types) {
  while (!types.empty()) {
    const std::size_t length = std::min(types.find(' '), types.size());
    if (types.substr(0, length) == op.type) return true;
    types.remove_prefix(std::min(length + 1, types.size()));
  }
  return false;
}

}  // namespace nnlap::tracing
