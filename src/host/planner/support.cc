#include "host/planner/support.h"

#include <numeric>

#include "host/workload/backend_choice.h"
#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

// A backend that refuses more units than this would cut the model to shreds.
constexpr std::size_t kMostRefusals = 8;

}  // namespace

void find_support(const Setup& setup, const CutGraph& graph, std::vector<Target>& targets,
                  CostCache& cache, BackendKeys& keys, Budget& budget) {
  std::vector<std::size_t> all(graph.units().size());
  std::iota(all.begin(), all.end(), 0);
  std::erase_if(targets, [&](const Target& target) {
    return !target.runs_whole && !loads(*setup.runner, target.backend);
  });
  for (Target& target : targets) {
    target.refuses.assign(all.size(), false);
    if (target.runs_whole) continue;
    BackendSpec backend = target.backend;
    backend.threads = 1;
    const std::string key = keys.key_of(backend);
    std::vector<std::size_t> refused;
    if (const auto* const known = cache.refusals_of(key)) {
      refused = *known;
    } else {
      budget.report("finding what " + backend.name() + " can run");
      const std::vector<Refusal> refusals =
          find_refusals(setup, graph, all, backend, kMostRefusals + 1,
                        target.accelerator ? Fallback::kRefuses : Fallback::kRuns);
      for (const Refusal& refusal : refusals)
        refused.push_back(graph.units()[refusal.unit].operators.front());
      // A hang or a lack of memory comes with a hint, and may not happen again.
      if (std::ranges::all_of(refusals,
                              [](const Refusal& refusal) { return refusal.error.hint().empty(); }))
        cache.set_refusals(key, refused);
    }
    for (const std::size_t unit : all)
      target.refuses[unit] =
          refused.size() > kMostRefusals ||
          std::ranges::count(refused, graph.units()[unit].operators.front()) != 0;
  }
  for (const std::size_t unit : all) {
    if (targets.empty() ||
        !std::ranges::all_of(targets, [&](const Target& target) { return target.refuses[unit]; }))
      continue;
    const auto refusals = find_refusals(setup, graph, {&unit, 1}, targets.front().backend, 1);
    if (refusals.empty()) throw engine_error("no backend can run enough of the model");
    throw name_refusal(graph, targets.front().backend, refusals.front())
        .with_context("no backend can run the model")
        .with_hint("name a build that can, with -b ENGINE,lib=PATH");
  }
  std::erase_if(
      targets, [](const Target& target) { return std::ranges::count(target.refuses, false) == 0; });
}

std::vector<std::size_t> kinds_of_units(std::span<const Target> targets) {
  std::map<std::vector<bool>, std::size_t> numbers;
  std::vector<std::size_t> kinds;
  for (std::size_t unit = 0; unit < targets.front().refuses.size(); ++unit) {
    std::vector<bool> refused_by;
    for (const Target& target : targets) refused_by.push_back(target.refuses[unit]);
    kinds.push_back(numbers.try_emplace(refused_by, numbers.size()).first->second);
  }
  return kinds;
}

}  // namespace nnlap
