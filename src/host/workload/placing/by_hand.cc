#include "host/workload/placing/by_hand.h"

#include <fnmatch.h>

#include <set>

#include "core/base/text.h"
#include "host/schedule/listing.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {
namespace {

using OperatorList = std::vector<std::size_t>;

OperatorList operators_matching(const CutGraph& graph, const auto& matches) {
  OperatorList found;
  for (std::size_t op = 0; op < graph.graph().operators.size(); ++op) {
    if (matches(graph.graph().operators[op])) found.push_back(op);
  }
  return found;
}

OperatorList find_operators(const CutGraph& graph, const OperatorTerm& term) {
  if (const auto* const ranges = std::get_if<std::vector<IndexRange>>(&term))
    return expand_ranges(*ranges, graph.graph().operators.size());
  const auto& text = std::get<std::string>(term);
  const Model& model = graph.model();
  OperatorList found = operators_matching(
      graph, [&](const Operator& op) { return lowercase(op.type) == lowercase(text); });
  if (found.empty())
    found =
        operators_matching(graph, [&](const Operator& op) { return model.label_of(op) == text; });
  if (!found.empty()) return found;
  return operators_matching(graph, [&](const Operator& op) {
    return fnmatch(text.c_str(), model.label_of(op).c_str(), 0) == 0 ||
           fnmatch(text.c_str(), op.type.c_str(), 0) == 0;
  });
}

// A range is never empty, so only a word can find nothing.
Error no_such_operator(const CutGraph& graph, const OperatorTerm& term) {
  std::set<std::string> types;
  for (const Operator& op : graph.graph().operators) types.insert(op.type);
  return usage_error("no operator has the type or name '{}'", std::get<std::string>(term))
      .with_hint(fmt::format("the types are {}; `nnlap profile` shows names and indices",
                             join(std::vector(types.begin(), types.end()))));
}

OperatorList select_operators(const CutGraph& graph, const OperatorSelector& selector) {
  OperatorList found = find_operators(graph, selector.whole);
  if (!found.empty()) return found;
  if (selector.parts.empty()) throw no_such_operator(graph, selector.whole);
  for (const OperatorTerm& part : selector.parts) {
    const OperatorList more = find_operators(graph, part);
    if (more.empty()) throw no_such_operator(graph, part);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

std::vector<const BackendSpec*> backends_by_operator(const CutGraph& graph,
                                                     std::span<const PlaceRule> rules,
                                                     Notices& notices) {
  std::vector<const BackendSpec*> backends(graph.graph().operators.size());
  for (const PlaceRule& rule : rules) {
    in_context("--place " + rule.selector.text, [&] {
      const OperatorList operators = select_operators(graph, rule.selector);
      const auto has_place = [&](std::size_t op) {
        return graph.unit_of(op) && !graph.dataflow().is_follower(op);
      };
      if (std::ranges::none_of(operators, has_place)) {
        notices.note(fmt::format(
            "--place {} changed nothing: {} goes with the operators that use its result",
            rule.selector.text, graph.describe(operators.front())));
      }
      for (const std::size_t op : operators) {
        if (has_place(op)) backends[op] = &rule.backend;
      }
    });
  }
  return backends;
}

BackendSpec backend_of_unit(const CutGraph& graph, const CutGraph::Unit& unit,
                            std::span<const BackendSpec* const> by_operator,
                            const BackendSpec& rest, std::int64_t& dragged) {
  std::optional<std::size_t> named;
  for (const std::size_t op : unit.operators) {
    if (by_operator[op] == nullptr) continue;
    if (named && *by_operator[op] != *by_operator[*named]) {
      throw usage_error("--place gives {} and {} two backends, but they cannot be parted",
                        graph.describe(*named), graph.describe(op))
          .with_hint(
              "they share state, quantisation, or a tensor whose shape is not fixed; give them one "
              "backend");
    }
    named = named.value_or(op);
  }
  if (!named || *by_operator[*named] == rest) return rest;
  dragged += std::ranges::count_if(unit.operators, [&](std::size_t op) {
    return by_operator[op] == nullptr && !graph.dataflow().is_follower(op);
  });
  return *by_operator[*named];
}

}  // namespace

Placement place_by_hand(const CutGraph& graph, std::span<const PlaceRule> rules,
                        const BackendSpec& rest, Executor executor, Notices& notices) {
  const std::vector<const BackendSpec*> by_operator = backends_by_operator(graph, rules, notices);
  const Pieces pieces = Pieces::of_each_unit(graph);
  CostTable table{pieces.tasks()};
  const std::vector<double> free_cuts(table.graph.tensors().size());
  std::vector<BackendSpec> backends;
  std::vector<std::size_t> processor_of;
  std::int64_t dragged = 0;
  for (const CutGraph::Unit& unit : graph.units()) {
    const BackendSpec backend = backend_of_unit(graph, unit, by_operator, rest, dragged);
    const std::size_t processor = std::ranges::find(backends, backend) - backends.begin();
    if (processor == backends.size()) {
      backends.push_back(backend);
      table.processors.push_back({{std::vector(pieces.size(), kUnsupported), free_cuts, free_cuts},
                                  executor == Executor::kParallel ? processor : 0});
    }
    table.processors[processor].prices.task[processor_of.size()] = unit.work;
    processor_of.push_back(processor);
  }
  table.passages.assign(backends.size(), std::vector<Passage>(backends.size()));
  if (dragged > 0)
    notices.note(fmt::format("{} that cannot be parted from those placed went with them",
                             count_of(dragged, "more operator")));

  const Schedule schedule = executor == Executor::kParallel
                                ? schedule_by_rank(table)
                                : order_with_few_turns(table.graph, processor_of);
  Placement placement = pieces.place(executor, table, schedule, backends);
  // The table held amounts of work, not times.
  placement.predicted.reset();
  for (PlacedSegment& segment : placement.segments) segment.predicted.reset();
  if (executor == Executor::kPipeline) give_each_backend_a_lane(placement);
  return placement;
}

void give_each_backend_a_lane(Placement& placement) {
  std::map<std::string, std::size_t> lanes;
  for (PlacedSegment& segment : placement.segments)
    segment.lane = lanes.try_emplace(segment.backend.text(), lanes.size()).first->second;
}

}  // namespace nnlap
