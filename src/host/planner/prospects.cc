#include "host/planner/prospects.h"

#include <numeric>

#include "host/attribution/rivalry.h"
#include "host/schedule/bound.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostSpots = 4;
constexpr double kShareOfMainType = 0.7;

// An end of the model that no backend is better at is told of from this share of its backend's
// time.
constexpr double kLeastShareOfAnEnd = 0.1;

// In place of kSlowerAlone. A profile may misplace the time of one operator, but hardly that of all
// the matrix operators of a type.
constexpr double kSlowerAsAType = 1.25;

// A backend that would be this many times slower than the best even without a spot is just slow.
constexpr double kSlowAllOver = 1.5;

// Units whose times are compared as one: a matrix operator, or a run of light ones. Engines fuse
// light operators in their own ways, so one alone may have another's time.
struct Block {
  std::vector<std::size_t> units;
  bool is_light = true;
  ModelEnd end = ModelEnd::kNeither;
};

std::vector<ModelEnd> ends_by_unit(const Pieces& units) {
  const TaskGraph& graph = units.tasks();
  std::vector<bool> follows_matrix;
  for (const CutGraph::Unit& unit : units.cut_graph().units())
    follows_matrix.push_back(unit.multiply_accumulates > 0);
  std::vector<bool> leads_to_matrix = follows_matrix;
  for (std::size_t unit = 0; unit < graph.size(); ++unit) {
    for (const std::size_t tensor : graph.inputs(unit))
      if (follows_matrix[graph.tensors()[tensor].producer]) follows_matrix[unit] = true;
  }
  for (std::size_t unit = graph.size(); unit-- > 0;) {
    for (const std::size_t tensor : graph.inputs(unit))
      if (leads_to_matrix[unit]) leads_to_matrix[graph.tensors()[tensor].producer] = true;
  }
  std::vector<ModelEnd> ends(graph.size(), ModelEnd::kNeither);
  for (std::size_t unit = 0; unit < graph.size(); ++unit) {
    if (follows_matrix[unit] != leads_to_matrix[unit])
      ends[unit] = leads_to_matrix[unit] ? ModelEnd::kInput : ModelEnd::kOutput;
  }
  return ends;
}

// Each end of the model is one block, wherever its units stand.
std::vector<Block> find_blocks(const Pieces& units) {
  const std::vector<ModelEnd> ends = ends_by_unit(units);
  std::vector<Block> blocks{{.end = ModelEnd::kInput}, {.end = ModelEnd::kOutput}};
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    const bool is_light = units.cut_graph().units()[unit].multiply_accumulates == 0;
    if (ends[unit] != ModelEnd::kNeither) {
      blocks[ends[unit] == ModelEnd::kInput ? 0 : 1].units.push_back(unit);
      continue;
    }
    if (!is_light || !blocks.back().is_light || blocks.back().end != ModelEnd::kNeither)
      blocks.push_back({.is_light = is_light});
    blocks.back().units.push_back(unit);
  }
  std::erase_if(blocks, [](const Block& block) { return block.units.empty(); });
  return blocks;
}

double time_in(const Target& target, std::span<const std::size_t> units) {
  return std::transform_reduce(units.begin(), units.end(), 0.0, std::plus(),
                               [&](std::size_t unit) { return target.times[unit]; });
}

double whole_time_of(const Target& target) {
  return std::reduce(target.times.begin(), target.times.end());
}

class SpotFinder {
 public:
  SpotFinder(const Pieces& units, std::span<const Target> targets)
      : graph_(&units.cut_graph()), targets_(targets), blocks_(find_blocks(units)) {}

  std::vector<SlowSpot> find() && {
    for (const Target& target : targets_) {
      if (target.has_own_times && target.runs_whole) find_on(target);
    }
    std::ranges::stable_sort(spots_, std::greater(), [](const SlowSpot& spot) {
      return spot.time - spot.faster_time.value_or(spot.time / 2);
    });
    spots_.resize(std::min(spots_.size(), kMostSpots));
    return std::move(spots_);
  }

 private:
  // A unit that has several operators is known by the first that is no follower.
  const std::string& type_of(std::size_t unit) const {
    const std::vector<std::size_t>& operators = graph_->units()[unit].operators;
    const auto own = std::ranges::find_if(
        operators, [&](std::size_t op) { return !graph_->dataflow().is_follower(op); });
    return graph_->graph().operators[own != operators.end() ? *own : operators.front()].type;
  }

  // The blocks of one type are told of together, unless only some of them are slow.
  void find_on(const Target& target) {
    std::map<std::string, std::vector<Block>> by_type;
    for (const Block& block : blocks_) {
      const std::string type = main_type(target, block, time_in(target, block.units));
      by_type[block.end == ModelEnd::kNeither ? type : ""].push_back(block);
    }
    for (const auto& [type, blocks] : by_type) {
      Block all;
      for (const Block& block : blocks)
        std::ranges::copy(block.units, std::back_inserter(all.units));
      if (!type.empty() &&
          add_if_slow(target, all, blocks.front().is_light ? kSlowerAlone : kSlowerAsAType))
        continue;
      for (const Block& block : blocks) add_if_slow(target, block, kSlowerAlone);
    }
  }

  bool add_if_slow(const Target& target, const Block& block, double slower) {
    const double whole = whole_time_of(target);
    SlowSpot spot{
        .backend = target.backend.text(), .time = time_in(target, block.units), .end = block.end};
    spot.share = spot.time / whole;
    for (const Target& other : targets_) {
      const double time = time_in(other, block.units);
      if (other.has_own_times && time < spot.faster_time.value_or(spot.time / slower) &&
          spot.time - time >= kLeastLoss * whole) {
        spot.faster_backend = other.backend.text();
        spot.faster_time = time;
      }
    }
    const bool is_dear_end = &target == &targets_.front() && block.end != ModelEnd::kNeither &&
                             spot.share >= kLeastShareOfAnEnd;
    if ((!spot.faster_time && !is_dear_end) || spot.time < kLeastTimeOfASpot ||
        whole - spot.time + spot.faster_time.value_or(0) >
            kSlowAllOver * whole_time_of(targets_.front()))
      return false;
    spot.operators = format_ranges(graph_->ranges_of(block.units));
    spot.type = main_type(target, block, spot.time);
    spots_.push_back(std::move(spot));
    return true;
  }

  // A profile may share a kernel's time out among operators that it cannot tell apart, so only a
  // type that has most of the time is named.
  std::string main_type(const Target& target, const Block& block, double total) const {
    std::map<std::string, double> times;
    for (const std::size_t unit : block.units) {
      double& time = times[type_of(unit)];
      time += target.times[unit];
      if (time >= kShareOfMainType * total) return type_of(unit);
    }
    return {};
  }

  const CutGraph* graph_;
  std::span<const Target> targets_;
  std::vector<Block> blocks_;
  std::vector<SlowSpot> spots_;
};

}  // namespace

GainBounds bound_gains(const Pieces& units, std::span<const Target> targets, Goal goal,
                       std::size_t cpus) {
  std::vector<Means> means;
  for (const Target& target : targets) {
    const double share =
        static_cast<double>(target.backend.thread_count()) / static_cast<double>(cpus);
    means.push_back({target.times, std::min(share, 1.0), target.accelerator});
  }
  const auto first = std::span(means).first(1);
  if (goal == Goal::kThroughput) {
    const double gain = least_period(first) / least_period(means);
    return {gain, gain};
  }
  const double whole = least_time_in_line(first);
  return {whole / least_time_in_line(means),
          whole / std::max(least_time_of_path(units.tasks(), means), least_period(means))};
}

std::vector<SlowSpot> find_slow_spots(const Pieces& units, std::span<const Target> targets) {
  return SpotFinder(units, targets).find();
}

}  // namespace nnlap
