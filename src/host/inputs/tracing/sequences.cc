#include "host/inputs/tracing/sequences.h"

namespace nnlap::tracing {

Sequences::Sequences(const Outline& outline, const Lineage& lineage, const Estimates& estimates)
    : partners_(outline.inputs.size()),
      sources_(outline.specs.size()),
      rulers_(outline.specs.size()) {
  for (const ValueId input : outline.inputs) {
    sources_[input] = bulks_.size();
    bulks_.emplace_back(estimates.count(input), estimates.rank(input));
  }
  for (const Operator& op : outline.operators) {
    follow_sources(op);
    if (!op.outputs.empty() && op.outputs.front() != kNoValue)
      rulers_[op.outputs.front()] = ruler_from(op, lineage, estimates);
  }
}

std::optional<std::size_t> Sequences::partner_of(std::size_t input) const {
  // Small inputs may meet each other first, as a limit meets the lengths.
  constexpr int kMostSmallPartners = 4;
  std::optional<std::size_t> partner = partners_[input];
  for (int i = 0; i < kMostSmallPartners && partner && partners_[*partner]; ++i) {
    const auto [count, rank] = bulks_[*partner];
    if (rank <= 1 && count <= kMostKeptElements) partner = partners_[*partner];
  }
  return partner;
}

void Sequences::follow_sources(const Operator& op) {
  std::optional<std::size_t> largest;
  for (const ValueId operand : op.inputs) {
    const auto source = source_of(operand);
    if (source && (!largest || bulks_[*source] > bulks_[*largest])) largest = source;
  }
  for (const ValueId operand : op.inputs) {
    const auto source = source_of(operand);
    if (source && !partners_[*source] && bulks_[*source] < bulks_[*largest])
      partners_[*source] = largest;
  }
  for (const ValueId output : op.outputs) {
    if (output != kNoValue) sources_[output] = largest;
  }
}

std::optional<double> Sequences::ruler_from(const Operator& op, const Lineage& lineage,
                                            const Estimates& estimates) const {
  if (op.type == "Range") return estimates.size(op.outputs.front(), 0);
  // Before ONNX had Range, exporters asked where a row of ones is not zero.
  if (op.type == "NonZero" && !lineage.follows_inputs(op.input(0)))
    return estimates.count(op.input(0));
  const bool shifted = is_any_of(op, "Add Sub") && !lineage.follows_inputs(op.input(1));
  const bool viewed = is_any_of(
      op,
      "Cast CastLike Expand Flatten Identity Part Reshape Squeeze Tile Transpose Unsqueeze View");
  if (shifted || viewed) return ruler(op.input(0));
  // TFLite's slices also add axes, and take the others whole.
  if (op.type == "Slice" && ruler(op.input(0))) {
    const double kept = estimates.count(op.outputs.front()) / estimates.count(op.input(0));
    return std::round(*ruler(op.input(0)) * kept);
  }
  return std::nullopt;
}

}  // namespace nnlap::tracing
