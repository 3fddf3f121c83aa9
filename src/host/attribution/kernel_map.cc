#include "host/attribution/kernel_map.h"

#include <algorithm>
#include <map>
#include <set>

#include "host/attribution/alignment.h"

namespace nnlap {
namespace {

// How many operators may lie between a fused kernel's name and its matrix operator.
constexpr std::size_t kLongestFusion = 8;

// Tiles pad a matrix product by up to this much.
constexpr double kMostPadding = 1.35;

class Mapper {
 public:
  Mapper(std::span<const Kernel> kernels, const OperatorGraph& graph,
         std::span<const NodeSize> sizes)
      : kernels_(kernels), graph_(&graph), nodes_(graph.nodes()), sizes_(sizes) {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].op->type != "Constant") not_constants_[nodes_[i].graph].push_back(i);
    }
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      by_work_[sizes_[i].multiply_accumulates].push_back(i);
      Family& family = by_kind_[nodes_[i].kind];
      family.all.push_back(i);
      family.by_elements[sizes_[i].output_elements].push_back(i);
    }
    map_.ties.resize(kernels.size());
    map_.hosts.resize(nodes_.size());
    for (const Kernel& kernel : kernels) kinds_.emplace_back(kernel.type, kernel.implementation);
  }

  KernelMap map() && {
    for_each_untied([&](std::size_t k) { tie_by_identity(k); });
    for_each_untied([&](std::size_t k) { tie_through_fusion(k); });
    for (const double slack : {1.0, kMostPadding})
      for_each_untied([&](std::size_t k) { tie_by_work(k, slack); });
    for_each_untied([&](std::size_t k) { tie_by_likeness(k); });
    tie_by_order();
    for_each_untied([&](std::size_t k) {
      if (kinds_[k].is_conversion() && kernels_[k].name.empty())
        map_.ties[k].mapping = Mapping::kInserted;
    });
    absorb_neighbours();
    return std::move(map_);
  }

 private:
  struct Namesake {
    std::size_t node;
    Mapping mapping;
  };

  // Nodes with the earliest last. Those that are no longer free go as they come to the top.
  using Pile = std::vector<std::size_t>;

  // The nodes of one kind.
  struct Family {
    Pile all;
    std::map<std::optional<std::int64_t>, Pile> by_elements;  // Of the output.
  };

  template <typename Visitor>
  void for_each_untied(const Visitor& visitor) {
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      if (map_.ties[k].mapping == Mapping::kUnmapped) visitor(k);
    }
  }

  void tie(std::size_t kernel, std::size_t node, Mapping mapping) {
    map_.ties[kernel] = {mapping, node};
    map_.hosts[node] = node;
  }

  bool is_free(std::size_t node) const { return !map_.hosts[node] && !nodes_[node].folded; }

  // The pile's earliest free nodes, up to `count` of them.
  std::vector<std::size_t> earliest_free(Pile& pile, std::size_t count) const {
    std::vector<std::size_t> found;
    for (; !pile.empty() && found.size() < count; pile.pop_back()) {
      if (is_free(pile.back())) found.push_back(pile.back());
    }
    pile.insert(pile.end(), found.rbegin(), found.rend());
    return found;
  }

  // Engines name what they make after what it came from, with words before or after.
  std::optional<Namesake> namesake_of(std::string_view name) const {
    if (const auto node = graph_->named(name)) return Namesake{*node, Mapping::kExact};
    if (name.starts_with("fused ")) return namesake_of(name.substr(name.find(' ') + 1));
    for (std::size_t end = name.size(); end-- > 1;) {
      if (std::isalnum(static_cast<unsigned char>(name[end])) != 0) continue;
      if (const auto node = graph_->named(name.substr(0, end)))
        return Namesake{*node, Mapping::kGuess};
    }
    return std::nullopt;
  }

  void tie_by_identity(std::size_t k) {
    const Kernel& kernel = kernels_[k];
    if (kernel.inserted) {
      map_.ties[k].mapping = Mapping::kInserted;
    } else if (kernel.node) {
      if (const auto node = graph_->at(kernel.graph, *kernel.node)) tie(k, *node, Mapping::kExact);
    } else if (kernel.unnamed_node && !graph_->named(kernel.name)) {
      tie_by_position(k, *kernel.unnamed_node);
    } else if (const auto namesake = namesake_of(kernel.name)) {
      const OperatorGraph::Node& node = nodes_[namesake->node];
      if (kinds_[k].is_conversion() && kinds_[k].affinity(node.kind) == 0) {
        map_.ties[k].mapping = Mapping::kInserted;
      } else if (!node.folded && (!kinds_[k].is_matrix() || node.kind.is_matrix())) {
        tie(k, namesake->node, namesake->mapping);
      }
    }
  }

  // A matrix kernel may carry the name of the last operator that was fused into it.
  void tie_through_fusion(std::size_t k) {
    auto namesake = namesake_of(kernels_[k].name);
    if (const auto absorbed = graph_->named(kernels_[k].absorbed_name);
        !namesake && absorbed && nodes_[*absorbed].kind.is_fusable()) {
      namesake = {*absorbed, Mapping::kGuess};
    }
    if (!namesake || !kinds_[k].is_matrix() || !is_free(namesake->node)) return;
    std::vector<std::vector<std::size_t>> paths{{namesake->node}};
    std::set<std::size_t> seen;
    for (std::size_t next = 0; next < paths.size(); ++next) {
      const std::vector<std::size_t> path = paths[next];
      if (nodes_[path.back()].kind.is_matrix()) {
        for (const std::size_t node : path) map_.hosts[node] = path.back();
        const bool no_fork = std::all_of(path.begin(), path.end() - 1, [&](std::size_t node) {
          return nodes_[node].producers.size() == 1;
        });
        tie(k, path.back(), no_fork ? namesake->mapping : Mapping::kGuess);
        return;
      }
      for (const std::size_t producer : nodes_[path.back()].producers) {
        if (path.size() < kLongestFusion && is_free(producer) && seen.insert(producer).second) {
          paths.emplace_back(path).push_back(producer);
        }
      }
    }
  }

  void tie_by_work(std::size_t k, double slack) {
    const auto done = kernels_[k].multiply_accumulates;
    if (!done) return;
    std::size_t earliest = nodes_.size();
    for (auto entry = std::make_reverse_iterator(by_work_.upper_bound(*done));
         entry != by_work_.rend() && *done <= slack * entry->first; ++entry) {
      for (const std::size_t node : earliest_free(entry->second, 1))
        earliest = std::min(earliest, node);
    }
    if (earliest < nodes_.size()) tie(k, earliest, Mapping::kGuess);
  }

  // Enough of the free nodes that are like the kernel in kind and size to tell which is the
  // earliest, and whether it is alone. Ascending.
  std::vector<std::size_t> nodes_like(std::size_t k) {
    const auto [akin, added] = akin_families_.try_emplace(kinds_[k]);
    if (added) {
      for (auto& [kind, family] : by_kind_) {
        if (kinds_[k].affinity(kind) > 1) akin->second.push_back(&family);
      }
    }
    std::vector<std::size_t> alike;
    const auto draw_from = [&](Pile& pile) {
      std::ranges::copy(earliest_free(pile, 2), std::back_inserter(alike));
    };
    const auto& shape = kernels_[k].output_shape;
    for (Family* family : akin->second) {
      if (shape && is_fixed(*shape)) {
        draw_from(family->by_elements[element_count(*shape)]);
        draw_from(family->by_elements[std::nullopt]);
      } else {
        draw_from(family->all);
      }
    }
    std::ranges::sort(alike);
    return alike;
  }

  // The engine does not say in which graph it counted.
  void tie_by_position(std::size_t k, std::size_t position) {
    std::vector<std::size_t> found;
    for (const auto& [graph, nodes] : not_constants_) {
      if (position >= nodes.size()) continue;
      const Operator& op = *nodes_[nodes[position]].op;
      if (op.name.empty() && op.type == kernels_[k].type && is_free(nodes[position]))
        found.push_back(nodes[position]);
    }
    if (!found.empty())
      tie(k, found.front(), found.size() == 1 ? Mapping::kExact : Mapping::kGuess);
  }

  // Engines that name their kernels also reorder them. So a name that led nowhere is tied only to
  // an operator with its output's size, or to the only one of its kind that is left.
  void tie_by_likeness(std::size_t k) {
    if (kernels_[k].name.empty() || kernels_[k].serial) return;
    const std::vector<std::size_t> alike = nodes_like(k);
    if (alike.empty()) return;
    const bool sized = kernels_[k].output_shape && sizes_[alike.front()].output_elements;
    if (alike.size() == 1 || (sized && kinds_[k].is_matrix()))
      tie(k, alike.front(), Mapping::kGuess);
  }

  void tie_by_order() {
    std::map<std::size_t, std::vector<std::size_t>> kernels;  // Both by graph.
    std::map<std::size_t, std::vector<std::size_t>> candidates;
    std::vector<bool> left_behind(nodes_.size());
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      const auto& [mapping, node] = map_.ties[k];
      if (node && kernels_[k].fallback) left_behind[*node] = true;
      if (mapping == Mapping::kUnmapped && (kernels_[k].name.empty() || kernels_[k].serial))
        kernels[kernels_[k].graph].push_back(k);
    }
    for (const std::size_t node : graph_->partition_order(left_behind)) {
      if (is_free(node)) candidates[nodes_[node].graph].push_back(node);
    }
    for (auto& [graph, own] : kernels) {
      std::ranges::stable_sort(own, {}, [&](std::size_t k) { return kernels_[k].serial; });
      tie_aligned(own, candidates[graph]);
    }
  }

  void tie_aligned(std::span<const std::size_t> kernels, std::span<const std::size_t> candidates) {
    std::vector<WorkKind> kernel_kinds;
    for (const std::size_t k : kernels) kernel_kinds.push_back(kinds_[k]);
    std::vector<WorkKind> node_kinds;
    for (const std::size_t node : candidates) node_kinds.push_back(nodes_[node].kind);
    for (const auto& [i, j] : align(kernel_kinds, node_kinds))
      tie(kernels[i], candidates[j], Mapping::kGuess);
  }

  void absorb_neighbours() {
    const auto matrix_host = [&](std::size_t node) {
      const auto host = map_.hosts[node];
      return host && nodes_[*host].kind.is_matrix() ? host : std::nullopt;
    };
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const OperatorGraph::Node& node = nodes_[i];
      if (!is_free(i)) continue;
      if (node.kind.is_padding() && node.consumers.size() == 1)
        map_.hosts[i] = matrix_host(node.consumers.front());
      if (!node.kind.is_fusable()) continue;
      for (const std::size_t producer : node.producers) {
        if (nodes_[producer].consumers.size() == 1)
          map_.hosts[i] = std::max(map_.hosts[i], matrix_host(producer));
      }
    }
  }

  std::span<const Kernel> kernels_;
  const OperatorGraph* graph_;
  std::span<const OperatorGraph::Node> nodes_;
  std::span<const NodeSize> sizes_;
  std::map<std::size_t, std::vector<std::size_t>> not_constants_;  // By graph.
  std::vector<WorkKind> kinds_;                                    // By kernel.
  std::map<double, Pile> by_work_;
  std::map<WorkKind, Family> by_kind_;
  std::map<WorkKind, std::vector<Family*>> akin_families_;  // By a kernel's kind.
  KernelMap map_;
};

}  // namespace

KernelMap map_kernels(std::span<const Kernel> kernels, const OperatorGraph& graph,
                      std::span<const NodeSize> sizes) {
  return Mapper(kernels, graph, sizes).map();
}

}  // namespace nnlap
