#include "host/planner/lowering.h"

#include "host/planner/probes.h"

namespace nnlap {
namespace {

constexpr int kTriesForEachEnd = 3;

// Of the leader's time: less is not worth a check.
constexpr double kLeastGainOfLowering = 0.04;

struct LoweredEnd {
  bool is_head = false;
  std::size_t cut = 0;  // The first unit after it.
  double gain = 0;
};

// By how much of the model is lowered. Each gains more than all before it, and follows a matrix
// operator with whatever is fused into that.
std::vector<LoweredEnd> find_ends(const CutGraph& graph, const Target& precise,
                                  const Target& lowered, bool is_head, double least_gain) {
  std::vector<LoweredEnd> ends;
  const std::size_t units = graph.units().size();
  double gain = 0;
  for (std::size_t count = 1; count < units; ++count) {
    const std::size_t added = is_head ? count - 1 : units - count;
    const std::size_t cut = is_head ? count : added;
    gain += precise.times[added] - lowered.times[added];
    if (graph.units()[cut].multiply_accumulates > 0 &&
        gain > (ends.empty() ? least_gain : ends.back().gain))
      ends.push_back({is_head, cut, gain});
  }
  return ends;
}

}  // namespace

void lower_one_end(Field& field, const Pieces& units, const Target& leader, const Target& precise,
                   const Target& lowered) {
  const std::array targets{precise, lowered};
  const auto placement_of = [&](const LoweredEnd& end) {
    Placement placement = make_probe(units, targets, [&](std::size_t unit) {
      return ProbeTurn{(unit < end.cut) == end.is_head ? 1U : 0U};
    });
    placement.streams = streams_for(field.request().goal, placement, field.device().clusters);
    return placement;
  };
  double to_beat = 0;
  for (std::size_t unit = 0; unit < units.size(); ++unit)
    to_beat += precise.times[unit] - ((1 - kLeastGainOfLowering) * leader.times[unit]);
  std::optional<std::size_t> best;
  for (const bool is_head : {true, false}) {
    const std::vector<LoweredEnd> ends =
        find_ends(units.cut_graph(), precise, lowered, is_head, to_beat);
    std::span<const LoweredEnd> open = ends;
    for (int tries = 0; tries < kTriesForEachEnd && !open.empty(); ++tries) {
      const std::size_t middle = open.size() / 2;
      const Placement placement = placement_of(open[middle]);
      if (!field.budget().affords(field.expenses().of_trial(placement) +
                                  field.time_to_confirm(placement))) {
        ++field.meter().counts().skipped;
        break;
      }
      const std::size_t index = field.enter(placement);
      field.leave_out(index, "");
      const bool passes = field.check(index);
      if (passes) {
        best = index;
        to_beat = open[middle].gain;
      }
      open = passes ? open.subspan(middle + 1) : open.first(middle);
    }
  }
  if (best) field.time(*best);
}

}  // namespace nnlap
