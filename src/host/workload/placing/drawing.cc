#include "host/workload/placing/drawing.h"

#include "core/cutting/dataflow.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

class Draughtsman {
 public:
  Draughtsman(const Setup& setup, const std::optional<PlanRecord>& plan)
      : setup_(&setup), plan_(&plan) {}

  Drawing draw() && {
    const Wiring& wiring = setup_->workload->wiring;
    for (std::size_t i = 0; i < wiring.inputs.size(); ++i)
      arriving_[wiring.inputs[i]] = {add_node({setup_->interface->inputs[i].name}),
                                     setup_->interface->inputs[i]};
    for (const std::size_t part : wiring.run_order(setup_->workload->parts.size())) {
      for (const Link& link : wiring.links) {
        if (link.to.segment == part && leaving_.contains(link.from))
          arriving_[link.to] = leaving_[link.from];
      }
      draw_part(part);
    }
    for (std::size_t i = 0; i < wiring.outputs.size(); ++i) {
      const std::size_t node = add_node({setup_->interface->outputs[i].name});
      if (const auto source = leaving_.find(wiring.outputs[i]); source != leaving_.end())
        add_edge(source->second, node);
    }
    return std::move(drawing_);
  }

 private:
  struct Source {
    std::size_t node = 0;
    TensorSpec tensor;
  };

  std::size_t add_node(Drawing::Node node) {
    drawing_.nodes.push_back(std::move(node));
    return drawing_.nodes.size() - 1;
  }

  void add_edge(const Source& source, std::size_t to) {
    drawing_.edges.push_back({source.node, to, source.tensor});
  }

  std::vector<std::size_t> segments_by_operator(std::size_t part, std::size_t count) const {
    const std::optional<PlanRecord>& plan = *plan_;
    std::vector<std::size_t> segments(count, plan && plan->segments.size() == 1 ? 0 : part);
    for (std::size_t segment = 0; plan && segment < plan->placement.segments.size(); ++segment) {
      for (const std::size_t op : expand_ranges(plan->placement.segments[segment].operators, count))
        segments[op] = segment;
    }
    return segments;
  }

  void draw_part(std::size_t index) {
    const Part& part = setup_->workload->parts[index];
    const Subgraph& graph = part.model.subgraphs[part.signature.subgraph];
    const Dataflow dataflow(part.model, part.signature.subgraph);
    const auto values =
        values_of(part, part_shapes(*setup_->workload, index, setup_->inputs.first_shapes()));
    const std::vector<std::size_t> segments = segments_by_operator(index, graph.operators.size());

    std::map<ValueId, Source> sources;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      if (const auto source = arriving_.find({index, i}); source != arriving_.end())
        sources[graph.inputs[i]] = source->second;
    }
    const auto is_output = [&](ValueId id) { return std::ranges::count(graph.outputs, id) != 0; };
    for (const std::size_t position : dataflow.live_operators()) {
      const Operator& op = graph.operators[position];
      if (dataflow.is_follower(position) && std::ranges::none_of(op.outputs, is_output)) continue;
      const std::size_t node =
          add_node({part.model.label_of(op), op.type, index, position, segments[position]});
      for (const ValueId id : dataflow.sources(position)) {
        if (sources.contains(id)) add_edge(sources[id], node);
      }
      for (const ValueId id : op.outputs) {
        if (id != kNoValue) sources[id] = {node, values[id]};
      }
    }
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
      if (sources.contains(graph.outputs[i])) leaving_[{index, i}] = sources[graph.outputs[i]];
    }
  }

  const Setup* setup_;
  const std::optional<PlanRecord>* plan_;
  std::map<Port, Source> arriving_;  // At the parts' inputs.
  std::map<Port, Source> leaving_;
  Drawing drawing_;
};

}  // namespace

Drawing draw(const Setup& setup, const std::optional<PlanRecord>& plan) {
  if (is_opaque(*setup.workload))
    throw usage_error("--dot: a compiled module has no operators to draw");
  return Draughtsman(setup, plan).draw();
}

}  // namespace nnlap
