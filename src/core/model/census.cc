#include "core/model/census.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/model/matrix_operators.h"

namespace nnlap {
namespace {

bool is_parameter(const Value& value, ModelFormat format) {
  const ElementType type = value.spec.type;
  if (!value.constant || value.shares_bytes || !value.spec.has_fixed_shape()) return false;
  if (type == ElementType::kI32)
    return !traits_of(format).graph.shapes_are_i32 || value.spec.quantization;
  return type != ElementType::kI64 && type != ElementType::kBool && type != ElementType::kString;
}

}  // namespace

double Census::multiply_accumulates() const {
  double total = 0;
  for (const OperatorTally& tally : operators) total += tally.multiply_accumulates;
  return total;
}

Census take_census(const Model& model, const Signature& signature,
                   std::span<const TensorSpec> values) {
  std::map<std::string, OperatorTally> tallies;
  std::set<ValueId> used;
  const std::size_t outermost = model.subgraphs[signature.subgraph].operators.size();
  const auto operators = model.operators_under(signature.subgraph);
  for (std::size_t i = 0; i < operators.size(); ++i) {
    const Operator& op = *operators[i];
    OperatorTally& tally =
        tallies.try_emplace(op.type, OperatorTally{op.type, op.custom}).first->second;
    ++tally.count;
    const auto work = multiply_accumulates(op, values);
    if (work && (i < outermost || *work == 0)) {
      tally.multiply_accumulates += *work;
    } else {
      ++tally.uncounted;
    }
    used.insert(op.inputs.begin(), op.inputs.end());
  }
  used.erase(kNoValue);

  Census census;
  for (const ValueId id : used) {
    const Value& value = model.values[id];
    if (is_parameter(value, model.format))
      census.parameters += element_count(value.spec.shape.value_or(Shape()));
  }
  for (auto& [type, tally] : tallies) census.operators.push_back(std::move(tally));
  std::ranges::stable_sort(census.operators, std::greater(), [](const OperatorTally& tally) {
    return std::tuple(tally.multiply_accumulates, tally.count);
  });
  return census;
}

}  // namespace nnlap
