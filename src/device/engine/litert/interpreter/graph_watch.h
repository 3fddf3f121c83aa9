#pragma once

#include <string>
#include <vector>

#include "core/plan/engine_facts.h"
#include "device/engine/litert/interpreter/abi.h"

namespace nnlap::litert::classic {

// One node of what a subgraph runs: an operator of the model, or a delegate's partition.
struct Step {
  int index = 0;  // An operator's is that in the model.
  Node* node = nullptr;
  Registration* registration = nullptr;

  bool is_partition() const { return node->delegate != nullptr; }
  bool is_xnnpack() const;
  std::string name() const;
};

// A delegate that takes nothing. Neither the C API nor Python tells what other delegates took, but
// a delegate is shown every subgraph, and can look at it again later. Apply it first. It must
// outlive the interpreter.
class GraphWatch {
 public:
  // Each subgraph gets `profiler`, which may be null, before another delegate sees it.
  explicit GraphWatch(Profiler* profiler = nullptr);
  GraphWatch(const GraphWatch&) = delete;
  GraphWatch& operator=(const GraphWatch&) = delete;
  ~GraphWatch() = default;

  Delegate* delegate() { return &delegate_; }

  std::size_t graph_count() const { return graphs_.size(); }
  RawTensor& tensor(std::size_t graph, std::size_t index) const;
  std::vector<Step> steps(std::size_t graph) const;

  // How much of these subgraphs `external` took; or, if that is null, XNNPACK.
  Delegation delegation(std::span<const std::size_t> graphs, const Delegate* external) const;

 private:
  // A context hides these functions except while a delegate is being applied.
  struct Graph {
    Context* context;
    Context::GetPlan get_plan;
    Context::GetNode get_node;
  };

  static Status visit(Context* context, Delegate* delegate);
  const Graph& graph_at(std::size_t index) const;

  Profiler* profiler_;
  Delegate delegate_;
  std::vector<Graph> graphs_;
};

}  // namespace nnlap::litert::classic
