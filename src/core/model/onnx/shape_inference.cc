#include "core/model/onnx/shape_inference.h"

#include <stdexcept>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/onnx/node_shapes.h"

namespace nnlap::onnx {
namespace {

using RuleTable = std::unordered_map<std::string_view, const ShapeRule*>;

RuleTable make_rule_table() {
  RuleTable table;
  for (const auto rules : {arithmetic_rules(), movement_rules()}) {
    for (const ShapeRule& rule : rules) {
      for (const std::string_view type : tokens(rule.types)) table.emplace(type, &rule);
    }
  }
  return table;
}

}  // namespace

const ShapeRule* find_rule(std::string_view type) {
  static const RuleTable rules = make_rule_table();
  const auto rule = rules.find(type);
  return rule == rules.end() ? nullptr : rule->second;
}

bool try_rule(const std::function<void()>& rule) {
  try {
    rule();
    return true;
  } catch (const CannotInfer&) {
    return false;
  } catch (const std::out_of_range&) {
    return false;
  } catch (const Error&) {
    return false;
  }
}

void infer_shapes(const Model& model, const Subgraph& subgraph, std::span<TensorSpec> specs) {
  std::vector<std::optional<Numbers>> contents;
  contents.reserve(model.values.size());
  for (const Value& value : model.values) contents.push_back(value.contents);

  for (const Operator& op : subgraph.operators) {
    NodeShapes node(op, specs, contents);
    if (const ShapeRule* const rule = find_rule(op.type)) try_rule([&] { rule->apply(node); });
  }
}

}  // namespace nnlap::onnx
