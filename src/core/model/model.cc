#include "core/model/model.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace nnlap {

const Attribute* Operator::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes, attribute_name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::int64_t Operator::integer(std::string_view attribute_name, std::int64_t otherwise) const {
  const Attribute* const found = attribute(attribute_name);
  return found != nullptr && !found->integers.empty() ? found->integers.front() : otherwise;
}

const Signature& Model::signature(std::string_view name) const {
  if (name.empty()) return signatures.front();
  std::vector<std::string> names;
  for (const Signature& candidate : signatures) {
    if (candidate.name == name) return candidate;
    if (!candidate.name.empty()) names.push_back(candidate.name);
  }
  throw usage_error("the model has no signature named '{}'", name)
      .with_hint(names.empty() ? "it has a single entry point, so leave --signature out"
                               : "its signatures are " + join(names));
}

std::vector<const Operator*> Model::operators_under(std::size_t subgraph) const {
  std::vector<const Operator*> operators;
  std::vector<bool> seen(subgraphs.size());
  const auto add = [&](std::size_t index) {
    if (seen[index]) return;
    seen[index] = true;
    for (const Operator& op : subgraphs[index].operators) operators.push_back(&op);
  };
  add(subgraph);
  for (std::size_t next = 0; next < operators.size();) {
    std::ranges::for_each(operators[next++]->bodies, add);
  }
  return operators;
}

const std::string& Model::label_of(const Operator& op) const {
  if (!op.name.empty()) return op.name;
  const bool named_output = !op.outputs.empty() && op.outputs.front() != kNoValue &&
                            !values[op.outputs.front()].spec.name.empty();
  return named_output ? values[op.outputs.front()].spec.name : op.type;
}

std::string Model::hash() const {
  std::vector<std::span<const std::byte>> pieces{file.bytes()};
  for (const MappedFile& weights : weight_files) pieces.push_back(weights.bytes());
  return content_hash(pieces);
}

std::vector<const Operator*> find_producers(const Model& model) {
  std::vector<const Operator*> producers(model.values.size());
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Operator& op : subgraph.operators) {
      for (const ValueId output : op.outputs) {
        if (output != kNoValue) producers[output] = &op;
      }
    }
  }
  return producers;
}

}  // namespace nnlap
