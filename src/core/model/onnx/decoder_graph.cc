#include "core/model/onnx/decoder_graph.h"

#include <algorithm>
#include <set>

namespace nnlap::onnx {

bool is_any_of(const Operator& op, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, op.known_type()) != 0;
}

bool only_rearranges(const Operator& op) {
  return is_any_of(op,
                   {"Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"});
}

std::int64_t lookup_axis(const Operator& op) {
  return op.integer(op.known_type() == "Gather" ? "axis" : "gather_axis", 0);
}

ValueId source_of(std::span<const Operator* const> producers, ValueId id) {
  constexpr int kMostRearrangements = 8;  // A damaged graph may have a cycle.
  for (int step = 0; step < kMostRearrangements && id != kNoValue; ++step) {
    if (producers[id] == nullptr || !only_rearranges(*producers[id])) break;
    id = producers[id]->input(0);
  }
  return id;
}

Readers::Readers(const Model& model) {
  for (const Operator* const op : model.operators_under(model.signatures.front().subgraph)) {
    for (std::size_t i = 0; i < op->inputs.size(); ++i) {
      if (op->inputs[i] != kNoValue) readings_.emplace(op->inputs[i], Reading{op, i});
    }
  }
}

std::vector<Reading> Readers::of(ValueId id) const {
  std::vector<Reading> found;
  for (auto [each, end] = readings_.equal_range(id); each != end; ++each)
    found.push_back(each->second);
  return found;
}

std::vector<Reading> Readers::final_of(ValueId id) const {
  std::vector<Reading> found;
  std::vector<ValueId> reached{id};
  std::set<ValueId> seen{id};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [op, operand] : of(reached[next])) {
      const bool passes_on = only_rearranges(*op) || is_any_of(*op, {"Gather", "Slice"});
      if (operand != 0 || !passes_on || op->outputs.empty()) {
        found.push_back({op, operand});
      } else if (seen.insert(op->outputs.front()).second) {
        reached.push_back(op->outputs.front());
      }
    }
  }
  return found;
}

}  // namespace nnlap::onnx
