#include "host/workload/subject.h"

#include <algorithm>

#include "core/model/read.h"
#include "host/inputs/role_finder.h"

namespace nnlap {
namespace {

using Sources = std::vector<std::string> Behaviour::*;

// A source in one model reaches every output of the models that it feeds.
void trace_through_links(const Workload& workload, std::vector<Behaviour>& parts, Sources sources) {
  for (const std::size_t part : workload.wiring.run_order(parts.size())) {
    for (const Link& link : workload.wiring.links) {
      if (link.to.segment != part) continue;
      const std::string& upstream = (parts[link.from.segment].*sources)[link.from.index];
      std::ranges::replace(parts[part].*sources, std::string(), upstream);
    }
  }
}

}  // namespace

Interface interface_of(const Workload& workload) {
  std::vector<tracing::EntryPoint> parts;
  for (const auto& [model, signature] : workload.parts) parts.push_back({&model, &signature});
  return {.inputs = workload.inputs(),
          .outputs = workload.outputs(),
          .role_finder = std::make_shared<RoleFinder>(parts, workload.wiring, workload.inputs())};
}

std::optional<std::vector<Shape>> part_shapes(const Workload& workload, std::size_t part,
                                              std::span<const Shape> input_shapes) {
  const std::vector<Port>& outer = workload.wiring.inputs;
  std::vector<Shape> shapes;
  for (const TensorSpec& spec : workload.parts[part].signature.inputs) {
    const std::size_t given = std::ranges::find(outer, Port{part, shapes.size()}) - outer.begin();
    if (given < input_shapes.size()) {
      shapes.push_back(input_shapes[given]);
    } else if (spec.shape) {
      std::ranges::replace(shapes.emplace_back(*spec.shape), kFreeDimension, 1);
    } else {
      return std::nullopt;
    }
  }
  return shapes;
}

std::vector<TensorSpec> values_of(const Part& part,
                                  const std::optional<std::vector<Shape>>& shapes) {
  if (shapes) return infer_values(part.model, part.signature, *shapes);
  std::vector<TensorSpec> declared(part.model.values.size());
  std::ranges::transform(part.model.values, declared.begin(), &Value::spec);
  return declared;
}

Behaviour behaviour_of(const Workload& workload, std::span<const Shape> input_shapes) {
  Behaviour whole;
  std::vector<Behaviour> parts;
  for (const Part& part : workload.parts) {
    const auto values = values_of(part, part_shapes(workload, parts.size(), input_shapes));
    const Behaviour& own =
        parts.emplace_back(analyse_behaviour(part.model, part.signature, values));
    whole.stateful |= own.stateful;
    if (!whole.float_type) whole.float_type = own.float_type;
    for (const std::string& type : own.integer_types) {
      if (std::ranges::count(whole.integer_types, type) == 0) whole.integer_types.push_back(type);
    }
  }
  for (const Sources sources : {&Behaviour::random_source, &Behaviour::selecting_source}) {
    trace_through_links(workload, parts, sources);
    for (const Port port : workload.wiring.outputs) {
      (whole.*sources).push_back((parts[port.segment].*sources).at(port.index));
    }
  }
  return whole;
}

bool is_opaque(const Workload& workload) { return !has_graph(workload.parts.front().model.format); }

}  // namespace nnlap
