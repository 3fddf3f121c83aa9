#include "host/inputs/tracing/emptiness.h"

#include <algorithm>

namespace nnlap::tracing {
namespace {

// By value. Where a shape is unknown, a batch of no rows is taken to stay one.
std::vector<bool> find_empty_batches(const Outline& outline, const Estimates& estimates) {
  std::vector<bool> empty(outline.specs.size());
  const auto is_empty = [&](ValueId id) {
    if (id == kNoValue) return false;
    const double rows = estimates.size(id, 0);
    return is_known(rows) ? rows == 0 : static_cast<bool>(empty[id]);
  };
  for (const Operator& op : outline.operators) {
    const bool joins = is_any_of(op, "Concat Either");
    const bool refills =
        is_any_of(op, "Carried Pad Segments Shape Size") || op.type.starts_with("Reduce");
    const bool passes = joins ? std::ranges::all_of(op.inputs, is_empty) : is_empty(op.input(0));
    for (const ValueId output : op.outputs) {
      if (output != kNoValue) empty[output] = passes && !refills;
    }
  }
  return empty;
}

}  // namespace

bool leaves_nothing_to_compute(const Outline& outline, const Estimates& estimates) {
  const std::vector<bool> empty_batches = find_empty_batches(outline, estimates);
  const auto all_empty = [&](const std::vector<ValueId>& values) {
    return !values.empty() && std::ranges::all_of(values, [&](ValueId id) {
      const double count = estimates.count(id);
      return is_known(count) ? count == 0 : estimates.size(id, 0) == 0 || empty_batches[id];
    });
  };
  return all_empty(outline.outputs) || all_empty(outline.products);
}

}  // namespace nnlap::tracing
