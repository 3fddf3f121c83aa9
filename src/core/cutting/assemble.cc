#include "core/cutting/assemble.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "core/base/error.h"

namespace nnlap {
namespace {

// The position of `id` among a cut's inputs or outputs, to which it is added if need be.
std::size_t port_for(ValueId id, const TensorSpec& spec, std::vector<ValueId>& ids,
                     std::vector<TensorSpec>& specs) {
  const std::size_t position = std::ranges::find(ids, id) - ids.begin();
  if (position == ids.size()) {
    ids.push_back(id);
    specs.push_back(spec);
  }
  return position;
}

std::size_t input_for(const CutGraph& graph, ValueId id, Segment& segment) {
  TensorSpec spec = graph.values()[id];
  spec.dimension_names.clear();
  return port_for(id, spec, segment.cut->inputs, segment.inputs);
}

std::size_t output_for(const CutGraph& graph, ValueId id, Segment& segment) {
  TensorSpec spec = graph.can_cross(id) ? graph.values()[id] : graph.model().values[id].spec;
  spec.data_shaped = !spec.has_fixed_shape() && graph.dataflow().is_data_shaped(id);
  return port_for(id, spec, segment.cut->outputs, segment.outputs);
}

// Engines tell the real shape, and any type that the file omits, as they hand a tensor over.
TensorSpec as_inner_output(const Model& model, TensorSpec spec) {
  spec.shape.reset();
  if (spec.type == ElementType::kOther && traits_of(model.format).graph.omits_inner_types)
    spec.type = ElementType::kF32;
  return spec;
}

std::vector<TensorSpec> outputs_of(const Model& model, const Signature& signature) {
  std::vector<TensorSpec> specs = signature.outputs;
  if (model.subgraphs.empty() || std::ranges::all_of(specs, &TensorSpec::has_fixed_shape))
    return specs;
  const Dataflow dataflow(model, signature.subgraph);
  for (std::size_t i = 0; i < specs.size(); ++i)
    specs[i].data_shaped = !specs[i].has_fixed_shape() &&
                           dataflow.is_data_shaped(model.subgraphs[signature.subgraph].outputs[i]);
  return specs;
}

std::vector<std::string> side_files_of(const Model& model) {
  std::vector<std::string> paths;
  for (const MappedFile& file : model.weight_files)
    paths.push_back(std::filesystem::absolute(file.path()));
  return paths;
}

Segment without_ports(const Model& model, const Signature& signature, const BackendSpec& backend,
                      std::vector<std::size_t> operators) {
  if (!can_be_cut(model.format))
    throw usage_error("nnlap cannot cut {}", traits_of(model.format).description);
  return {.path = std::filesystem::absolute(model.file.path()),
          .format = std::string(name_of(model.format)),
          .backend = backend,
          .operator_count = operators.size(),
          .side_files = side_files_of(model),
          .cut = Cut{signature.subgraph, std::move(operators)}};
}

Segment without_outputs(const CutGraph& graph, std::span<const std::size_t> units,
                        const BackendSpec& backend) {
  Segment segment =
      without_ports(graph.model(), graph.signature(), backend, graph.operators_of(units));
  const std::set<std::size_t> own(units.begin(), units.end());
  segment.weight = 0;
  for (const std::size_t unit : units) {
    segment.weight += graph.units()[unit].work;
    for (const ValueId id : graph.units()[unit].inputs) {
      const auto maker = graph.maker_of(id);
      if (!maker || !own.contains(*maker)) input_for(graph, id, segment);
    }
  }
  return segment;
}

class Wirer {
 public:
  Wirer(const CutGraph& graph, Plan& plan, std::span<const std::vector<std::size_t>> units)
      : graph_(&graph),
        segments_(&plan.segments),
        wiring_(&plan.wiring),
        segment_of_(graph.units().size()) {
    for (std::size_t segment = 0; segment < units.size(); ++segment) {
      for (const std::size_t unit : units[segment]) segment_of_[unit] = segment;
    }
  }

  void wire(std::span<const ValueId> extra) {
    const Subgraph& graph = graph_->graph();
    for (const ValueId id : graph.outputs) {
      const bool passes_through = std::ranges::count(graph.inputs, id) != 0;
      if (passes_through) input_for(*graph_, id, segments_->front());
      wiring_->outputs.push_back(source_of(id));
    }
    for (const ValueId id : extra) wiring_->outputs.push_back(exposed(id));
    for (std::size_t segment = 0; segment < segments_->size(); ++segment) link_inputs(segment);
    for (const ValueId id : graph.inputs) {
      std::vector<Port>& takers = takers_[id];
      if (takers.empty()) takers.push_back({0, input_for(*graph_, id, segments_->front())});
      for (const Port port : std::span(takers).subspan(1))
        wiring_->forks.push_back({wiring_->inputs.size(), port});
      wiring_->inputs.push_back(takers.front());
    }
  }

 private:
  // What no operator makes comes from the first segment.
  Port source_of(ValueId id) {
    const auto maker = graph_->maker_of(id);
    const std::size_t segment = maker ? segment_of_[*maker] : 0;
    return {segment, output_for(*graph_, id, (*segments_)[segment])};
  }

  // A follower is in no unit, so its result comes from a segment that repeats it.
  Port exposed(ValueId id) {
    const std::size_t op = graph_->dataflow().producer(id).value();
    const auto maker = std::ranges::find_if(*segments_, [&](const Segment& segment) {
      return std::ranges::binary_search(segment.cut->operators, op);
    });
    if (maker == segments_->end()) throw usage_error("{} is in no segment", graph_->describe(op));
    const TensorSpec& spec = graph_->values()[id];
    return {static_cast<std::size_t>(maker - segments_->begin()),
            port_for(id, graph_->can_cross(id) ? spec : as_inner_output(graph_->model(), spec),
                     maker->cut->outputs, maker->outputs)};
  }

  void link_inputs(std::size_t segment) {
    const std::vector<ValueId>& inputs = (*segments_)[segment].cut->inputs;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const ValueId id = inputs[index];
      if (!graph_->maker_of(id)) {
        takers_[id].push_back({segment, index});
        continue;
      }
      const Port source = source_of(id);
      if (source.segment > segment) {
        throw usage_error("segment {} needs the result of {}, which comes later, in segment {}",
                          segment, graph_->describe(*graph_->dataflow().producer(id)),
                          source.segment);
      }
      wiring_->links.push_back({source, {segment, index}, true});
    }
  }

  const CutGraph* graph_;
  std::vector<Segment>* segments_;
  Wiring* wiring_;
  std::vector<std::size_t> segment_of_;  // By unit.
  std::map<ValueId, std::vector<Port>> takers_;
};

}  // namespace

Segment whole_segment(const Model& model, const Signature& signature, const BackendSpec& backend) {
  return {.path = std::filesystem::absolute(model.file.path()),
          .format = std::string(name_of(model.format)),
          .signature = signature.name,
          .first_graph = signature.subgraph == 0,
          .inputs = signature.inputs,
          .outputs = outputs_of(model, signature),
          .backend = backend,
          .operator_count =
              model.subgraphs.empty() ? 0 : model.subgraphs[signature.subgraph].operators.size(),
          .side_files = side_files_of(model)};
}

Segment segment_of(const Model& model, const Signature& signature, const BackendSpec& backend,
                   Cut cut) {
  const std::vector<ValueId>& own = model.subgraphs[signature.subgraph].outputs;
  Segment segment = without_ports(model, signature, backend, cut.operators);
  for (const ValueId id : cut.inputs) segment.inputs.push_back(model.values[id].spec);
  for (const ValueId id : cut.outputs) {
    const TensorSpec& spec = model.values[id].spec;
    segment.outputs.push_back(std::ranges::count(own, id) != 0 ? spec
                                                               : as_inner_output(model, spec));
  }
  segment.cut = std::move(cut);
  return segment;
}

Segment whole_cut(const Model& model, const Signature& signature, const BackendSpec& backend,
                  std::span<const ValueId> extra) {
  const Subgraph& graph = model.subgraphs[signature.subgraph];
  Cut cut{signature.subgraph, std::vector<std::size_t>(graph.operators.size()), graph.inputs,
          graph.outputs};
  std::iota(cut.operators.begin(), cut.operators.end(), 0);
  cut.outputs.insert(cut.outputs.end(), extra.begin(), extra.end());
  return segment_of(model, signature, backend, std::move(cut));
}

std::string format_for(const EngineFacts& engine, const Model& model, const Signature& signature) {
  const FormatTraits& traits = traits_of(model.format);
  const bool rewritten = traits.rewrite != nullptr && (!engine.opens(traits.name) ||
                                                       traits.rewrite->is_forced(model, signature));
  return std::string(rewritten ? name_of(traits.rewrite->target) : traits.name);
}

bool would_keep_default(const EngineFacts& engine, const Model& model, const Signature& signature) {
  return std::ranges::any_of(signature.inputs, &TensorSpec::has_default) &&
         std::ranges::count(engine.home_formats, name_of(model.format)) == 0;
}

Segment cut_segment(const CutGraph& graph, std::span<const std::size_t> units,
                    const BackendSpec& backend) {
  Segment segment = without_outputs(graph, units, backend);
  const std::set<std::size_t> own(units.begin(), units.end());
  const auto offer = [&](ValueId id) {
    const auto maker = graph.maker_of(id);
    if (maker && own.contains(*maker)) output_for(graph, id, segment);
  };
  std::ranges::for_each(graph.graph().outputs, offer);
  for (std::size_t unit = 0; unit < graph.units().size(); ++unit) {
    if (!own.contains(unit)) std::ranges::for_each(graph.units()[unit].inputs, offer);
  }
  return segment;
}

std::vector<std::vector<std::size_t>> units_by_segment(const CutGraph& graph,
                                                       const Placement& placement) {
  const std::size_t count = graph.graph().operators.size();
  std::vector<std::optional<std::size_t>> segment_by_op(count);
  for (std::size_t segment = 0; segment < placement.segments.size(); ++segment) {
    const std::vector<IndexRange>& ranges = placement.segments[segment].operators;
    for (const std::size_t op :
         expand_ranges(ranges.empty() ? std::vector{IndexRange{}} : ranges, count)) {
      if (graph.unit_of(op) && segment_by_op[op])
        throw usage_error("{} is in both segment {} and segment {}", graph.describe(op),
                          *segment_by_op[op], segment);
      segment_by_op[op] = segment;
    }
  }
  std::vector<std::vector<std::size_t>> units(placement.segments.size());
  for (std::size_t unit = 0; unit < graph.units().size(); ++unit) {
    const std::vector<std::size_t>& operators = graph.units()[unit].operators;
    for (const std::size_t op : operators) {
      if (!segment_by_op[op]) throw usage_error("{} is in no segment", graph.describe(op));
      if (segment_by_op[op] != segment_by_op[operators.front()]) {
        throw usage_error("{} and {} are in two segments, but cannot be parted",
                          graph.describe(operators.front()), graph.describe(op))
            .with_hint("they share state, or a tensor whose shape is not fixed or not known");
      }
    }
    units[*segment_by_op[operators.front()]].push_back(unit);
  }
  const auto empty = std::ranges::find_if(units, &std::vector<std::size_t>::empty);
  if (empty != units.end())
    throw usage_error("segment {} has no operator that does any work in a run",
                      empty - units.begin());
  return units;
}

Plan assemble(const CutGraph& graph, const Placement& placement, std::span<const ValueId> extra) {
  const auto units = units_by_segment(graph, placement);
  const bool predicted = std::ranges::all_of(
      placement.segments, [](const PlacedSegment& placed) { return placed.predicted.has_value(); });
  Plan plan{.executor = placement.executor};
  for (const PlacedSegment& placed : placement.segments) {
    Segment segment = without_outputs(graph, units[plan.segments.size()], placed.backend);
    segment.lane = placed.lane;
    segment.alone = placed.alone;
    if (predicted) segment.weight = *placed.predicted;
    plan.segments.push_back(std::move(segment));
  }
  Wirer(graph, plan, units).wire(extra);
  return plan;
}

}  // namespace nnlap
