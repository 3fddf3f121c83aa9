#pragma once

#include "core/plan/engine_facts.h"
#include "core/plan/placement.h"

namespace nnlap {

// How a result that was measured through a plan was run. Times are in nanoseconds.

// Medians over a pass of their own.
struct SegmentTimes {
  double start = 0;     // From the start of the run.
  double transfer = 0;  // From when it could have begun until its engine did.
  double time = 0;
};

struct SegmentRecord {
  BackendSpec backend;
  std::string operators;  // "0-12,15", or "all".
  std::size_t lane = 0;
  std::optional<double> predicted;
  EngineIdentity engine;
  std::optional<EffectiveSettings> settings;
  std::string precision;
  std::optional<SegmentTimes> times;
  std::optional<LegTimes> legs;
};

// A tensor that goes from one segment to another.
struct TransferRecord {
  Link link;
  std::string tensor;
  std::optional<std::size_t> bytes;
};

struct PlanRecord {
  Placement placement;
  std::vector<SegmentRecord> segments;
  std::vector<TransferRecord> transfers;

  // Nothing before the first run.
  std::optional<bool> is_copied(const TransferRecord& transfer) const {
    const auto& settings = segments[transfer.link.to.segment].settings;
    if (!settings) return std::nullopt;
    return std::ranges::count(settings->copied_inputs, transfer.link.to.index) != 0;
  }
};

// A model's graph, for --dot. Followers are left out.
struct Drawing {
  struct Node {
    std::string name;
    std::string type;      // Empty for one of the model's inputs or outputs.
    std::size_t part = 0;  // Of a package.
    std::size_t index = 0;
    std::optional<std::size_t> segment;  // Of an operator.
  };
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    TensorSpec tensor;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

}  // namespace nnlap
