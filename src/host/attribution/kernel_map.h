#pragma once

#include "core/plan/kernel_profile.h"
#include "host/attribution/operator_graph.h"
#include "host/result/profile.h"

namespace nnlap {

// Which of a model's operators each of an engine's kernels stands for. docs/profiling.md gives the
// rules.
struct KernelMap {
  struct Tie {
    Mapping mapping = Mapping::kUnmapped;
    std::optional<std::size_t> node;
  };

  std::vector<Tie> ties;  // By kernel.
  // By node: the node whose kernel does its work, which is itself if it has its own.
  std::vector<std::optional<std::size_t>> hosts;
};

// What tells apart operators of one kind.
struct NodeSize {
  double multiply_accumulates = 0;
  std::optional<std::int64_t> output_elements;
};

// `sizes` is by node.
KernelMap map_kernels(std::span<const Kernel> kernels, const OperatorGraph& graph,
                      std::span<const NodeSize> sizes);

}  // namespace nnlap
