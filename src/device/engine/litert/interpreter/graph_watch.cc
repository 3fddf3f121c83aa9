#include "device/engine/litert/interpreter/graph_watch.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/model/tflite/schema.h"

namespace nnlap::litert::classic {
namespace {

int operators_in(const Step& step) {
  return step.is_partition() ? static_cast<const Partition*>(step.node->options)->nodes->size : 1;
}

// A plug-in may hand out a wrapper of the delegate that owns the nodes.
bool is_taken_by(const Step& step, const Delegate* external) {
  if (!step.is_partition()) return false;
  if (external == nullptr) return step.is_xnnpack();
  return step.node->delegate == external || !step.is_xnnpack();
}

}  // namespace

bool Step::is_xnnpack() const { return is_partition() && name() == "TfLiteXNNPackDelegate"; }

std::string Step::name() const {
  if (registration->custom_name != nullptr) return registration->custom_name;
  return std::string(tflite::builtin_operator_name(registration->code).value_or("UNKNOWN"));
}

GraphWatch::GraphWatch(Profiler* profiler)
    : profiler_(profiler),
      delegate_{.owner = this, .prepare = visit, .flags = Delegate::kAllowsDynamicTensors} {}

// The subgraphs come in the model's order, and again whenever a resize undoes the delegates.
Status GraphWatch::visit(Context* context, Delegate* delegate) {
  GraphWatch& watch = *static_cast<GraphWatch*>(delegate->owner);
  if (std::ranges::count(watch.graphs_, context, &Graph::context) != 0) return 0;
  watch.graphs_.push_back({context, context->get_plan, context->get_node});
  if (watch.profiler_ != nullptr) context->profiler = watch.profiler_;
  return 0;
}

const GraphWatch::Graph& GraphWatch::graph_at(std::size_t index) const {
  if (index >= graphs_.size())
    throw engine_error("the Interpreter does not show subgraph {} to delegates", index);
  return graphs_[index];
}

RawTensor& GraphWatch::tensor(std::size_t graph, std::size_t index) const {
  const Context& context = *graph_at(graph).context;
  if (index >= context.tensor_count) throw engine_error("the Interpreter has no tensor {}", index);
  return context.tensors[index];
}

std::vector<Step> GraphWatch::steps(std::size_t graph) const {
  const auto& [context, get_plan, get_node] = graph_at(graph);
  IntArray* plan = nullptr;
  if (get_plan(context, &plan) != 0) throw engine_error("the Interpreter does not list its nodes");
  std::vector<Step> steps;
  for (const int index : plan->items()) {
    Step& step = steps.emplace_back(Step{index});
    if (get_node(context, index, &step.node, &step.registration) != 0)
      throw engine_error("the Interpreter does not show node {}", index);
  }
  return steps;
}

Delegation GraphWatch::delegation(std::span<const std::size_t> graphs,
                                  const Delegate* external) const {
  Delegation delegation;
  int partitions = 0;
  std::set<std::string> refused;
  for (const std::size_t graph : graphs) {
    const Graph& shown = graph_at(graph);
    const auto name_at = [&](int index) {
      Step original{index};
      shown.get_node(shown.context, index, &original.node, &original.registration);
      return original.name();
    };
    for (const Step& step : steps(graph)) {
      delegation.operators += operators_in(step);
      if (is_taken_by(step, external)) {
        delegation.delegated += operators_in(step);
        ++partitions;
      } else if (step.is_partition()) {
        for (const int index : static_cast<const Partition*>(step.node->options)->nodes->items())
          refused.insert(name_at(index));
      } else {
        refused.insert(step.name());
      }
    }
  }
  delegation.partitions = partitions;
  delegation.causes.assign(refused.begin(), refused.end());
  return delegation;
}

}  // namespace nnlap::litert::classic
