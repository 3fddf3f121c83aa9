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

bool try_rule(const ShapeRule& rule, NodeShapes& node) {
  try {
    rule.apply(node);
    return true;
  } catch (const CannotInfer&) {
    return false;
  } catch (const std::out_of_range&) {
    return false;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void infer_shapes(const Model& model, const Subgraph& subgraph, std::span<TensorSpec> specs) {
  static const RuleTable rules = make_rule_table();
  std::vector<std::optional<Numbers>> contents;
  contents.reserve(model.values.size());
  for (const Value& value : model.values) contents.push_back(value.contents);

  for (const Operator& op : subgraph.operators) {
    const auto rule = rules.find(op.type);
    if (rule == rules.end()) continue;
    NodeShapes node(op, specs, contents);
    try_rule(*rule->second, node);
  }
}

}  // namespace nnlap::onnx
