#include "host/planner/coarsening.h"

#include <algorithm>
#include <numeric>

#include "host/planner/survey.h"
#include "host/schedule/listing.h"

namespace nnlap {
namespace {

constexpr std::size_t kUsualMostPieces = 40;

// Losing overlap weighs this much more than a piece's growing.
constexpr double kWeightOfOverlap = 4;

// Each round joins at most one in this many, so that the sizes are looked at again in between.
constexpr std::size_t kPiecesForEachJoin = 8;

// Of the whole model's work: a piece below this could not pay for a cut.
constexpr double kNegligibleShare = 0.002;

// As a share of the whole model's work: two pieces are joined up to this price, since each piece
// costs time to prepare and measure.
constexpr double kUsualShare = 0.08;

// The pieces on a timeline with unlimited lanes.
class Timeline {
 public:
  explicit Timeline(const Pieces& pieces) : graph_(&pieces.tasks()), tasks_(pieces.size()) {
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      Task& task = tasks_[index];
      for (const std::size_t unit : pieces.units_of({&index, 1})) {
        task.work += pieces.cut_graph().units()[unit].work;
        task.is_light &= pieces.cut_graph().units()[unit].multiply_accumulates == 0;
      }
      total_ += task.work;
      for (const std::size_t producer : producers(index))
        task.before = std::max(task.before, tasks_[producer].before + tasks_[producer].work);
    }
    for (std::size_t index = tasks_.size(); index-- > 0;) {
      for (const std::size_t producer : producers(index))
        tasks_[producer].after =
            std::max(tasks_[producer].after, tasks_[index].after + tasks_[index].work);
    }
  }

  // For joining a piece to the one before it, as a share of all the work. 0 if that is wanted
  // however few pieces there are.
  double price_of_joining(std::size_t second) const {
    const std::size_t first = second - 1;
    const Task& earlier = tasks_[first];
    const Task& later = tasks_[second];
    const double negligible = kNegligibleShare * total_;
    const bool follows = std::ranges::count(producers(second), first) != 0;
    const double lost = follows ? overlap_lost(first, second) : std::min(earlier.work, later.work);
    if (lost <= negligible && (later.is_light ? follows && later.work <= earlier.work
                                              : earlier.work + later.work <= negligible))
      return 0;
    return (earlier.work + later.work + (kWeightOfOverlap * lost)) / total_;
  }

 private:
  struct Task {
    double work = 0;
    double before = 0;  // The longest path to it, and the longest on from it.
    double after = 0;
    bool is_light = true;
  };

  std::vector<std::size_t> producers(std::size_t task) const {
    std::vector<std::size_t> found;
    for (const std::size_t tensor : graph_->inputs(task))
      found.push_back(graph_->tensors()[tensor].producer);
    return found;
  }

  // The first would wait for the second's other producers, and its own other consumers for the
  // second.
  double overlap_lost(std::size_t first, std::size_t second) const {
    double lost = 0;
    for (const std::size_t other : producers(second)) {
      const double late = tasks_[other].before + tasks_[other].work - tasks_[first].before;
      if (other != first) lost = std::max(lost, std::min(late, tasks_[first].work));
    }
    for (const std::size_t tensor : graph_->outputs(first)) {
      for (const std::size_t other : graph_->tensors()[tensor].consumers) {
        const double early = tasks_[other].after + tasks_[other].work - tasks_[second].after;
        if (other != second) lost = std::max(lost, std::min(early, tasks_[second].work));
      }
    }
    return lost;
  }

  const TaskGraph* graph_;
  std::vector<Task> tasks_;
  double total_ = 0;
};

// By piece, whether it joins the one before. `joins` has the price of each that may.
std::vector<bool> choose_joins(std::vector<std::pair<double, std::size_t>> joins, std::size_t count,
                               std::size_t most) {
  std::ranges::sort(joins);
  const bool has_free_joins = !joins.empty() && joins.front().first == 0;
  const double highest_price = count > most ? kUnsupported : kUsualShare;
  std::size_t paid_joins = has_free_joins ? 0 : 1 + (count / kPiecesForEachJoin);

  std::vector<bool> joined(count + 1);
  for (const auto& [price, piece] : joins) {
    if (price > highest_price || (price > 0 && paid_joins-- == 0)) break;
    joined[piece] = !joined[piece - 1] && !joined[piece + 1];
  }
  return joined;
}

// By unit, whether a piece must begin there. What a cut costs is only guessed, so the best chain is
// found for dear cuts, and then for cheaper ones for as long as that does not shred the model.
std::vector<bool> find_partings(const Pieces& units, std::span<const Target> targets) {
  std::vector<bool> parts(units.size());
  for (std::size_t unit = 1; unit < units.size(); ++unit) {
    parts[unit] = std::ranges::any_of(
        targets, [&](const Target& target) { return target.runs(unit) != target.runs(unit - 1); });
  }
  for (const double cut_factor : {16.0, 4.0, 1.0, 0.3}) {
    const Survey survey(units, targets, cut_factor);
    const Schedule chain = schedule_as_chain(
        survey.table_for({.most_threads = std::numeric_limits<int>::max()}).table);
    std::vector<bool> more = parts;
    for (std::size_t unit = 1; unit < units.size(); ++unit) {
      if (chain.processor[unit] != chain.processor[unit - 1]) more[unit] = true;
    }
    if (std::cmp_greater(std::ranges::count(more, true), kUsualMostPieces / 2)) break;
    parts = std::move(more);
  }
  return parts;
}

}  // namespace

Pieces coarsen(const Pieces& units, std::span<const Target> targets) {
  const CutGraph& graph = units.cut_graph();
  const std::vector<bool> parts = find_partings(units, targets);
  const std::size_t most = kUsualMostPieces + std::ranges::count(parts, true);
  std::vector<std::size_t> starts(graph.units().size());
  std::iota(starts.begin(), starts.end(), 0);
  while (true) {
    Pieces pieces(graph, starts);
    const Timeline timeline(pieces);
    std::vector<std::pair<double, std::size_t>> joins;
    for (std::size_t piece = 1; piece < starts.size(); ++piece) {
      if (!parts[starts[piece]]) joins.emplace_back(timeline.price_of_joining(piece), piece);
    }
    const std::vector<bool> joined = choose_joins(std::move(joins), starts.size(), most);
    std::vector<std::size_t> fewer;
    for (std::size_t piece = 0; piece < starts.size(); ++piece) {
      if (!joined[piece]) fewer.push_back(starts[piece]);
    }
    if (fewer.size() == starts.size()) return pieces;
    starts = std::move(fewer);
  }
}

}  // namespace nnlap
