#include "core/cutting/components.h"

#include <algorithm>
#include <limits>

namespace nnlap {

// Tarjan's algorithm, with a stack of its own since a chain of operators can be very long.
std::vector<std::vector<std::size_t>> find_components(
    std::span<const std::vector<std::size_t>> needs, std::span<const std::size_t> roots) {
  constexpr std::size_t kUnseen = 0;
  constexpr std::size_t kFinished = std::numeric_limits<std::size_t>::max();
  struct Visit {
    std::size_t node;
    std::size_t depth;  // In `open`, from 1.
    std::size_t next_need = 0;
  };
  std::vector<std::size_t> lowest(needs.size(), kUnseen);
  std::vector<std::size_t> open;
  std::vector<Visit> path;
  std::vector<std::vector<std::size_t>> components;

  const auto enter = [&](std::size_t node) {
    open.push_back(node);
    path.push_back({node, lowest[node] = open.size()});
  };
  for (const std::size_t root : roots) {
    if (lowest[root] == kUnseen) enter(root);
    while (!path.empty()) {
      auto& [node, depth, next_need] = path.back();
      if (next_need < needs[node].size()) {
        const std::size_t need = needs[node][next_need];
        if (lowest[need] == kUnseen) {
          enter(need);
        } else {
          lowest[node] = std::min(lowest[node], lowest[need]);
          ++next_need;
        }
        continue;
      }
      if (lowest[node] == depth) {
        const auto members = std::span(open).subspan(depth - 1);
        for (const std::size_t member : members) lowest[member] = kFinished;
        components.emplace_back(members.begin(), members.end());
        open.resize(depth - 1);
      }
      path.pop_back();
    }
  }
  return components;
}

}  // namespace nnlap
