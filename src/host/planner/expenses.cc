#include "host/planner/expenses.h"

#include "host/planner/cost_rounds.h"

namespace nnlap {
namespace {

// Of an engine's time to open the whole model: what any part takes, and each further segment.
constexpr double kOpeningOfAnyPart = 0.15;
constexpr double kOpeningOfASegment = 0.05;

// The check opens a candidate as it is, and may open it again for its inner tensors.
constexpr Nanoseconds kOpeningsInCheck = 2;

// A turn has a lead-in run, and lasts for at least the second time.
constexpr Nanoseconds kRunsInTurn = 2;
constexpr Nanoseconds kShortestTurn = 15 * kMillisecond;
constexpr Nanoseconds kShortestTurnInStreams = 110 * kMillisecond;
constexpr Nanoseconds kTurnsInReplicate = 3;  // One of them stands for the warm-up.

double share_of_operators(const PlacedSegment& segment, std::size_t operators) {
  if (segment.operators.empty()) return 1;
  return static_cast<double>(expand_ranges(segment.operators, operators).size()) /
         static_cast<double>(operators);
}

}  // namespace

std::string outline_of(const Placement& placement) {
  std::string outline = fmt::format("{} {}", name_of(placement.executor), placement.streams);
  for (const PlacedSegment& segment : placement.segments)
    outline += fmt::format("; {} {} {}", format_ranges(segment.operators), segment.backend.text(),
                           segment.lane);
  return outline;
}

Expenses::Expenses(const Workload& workload, Nanoseconds rounds) : rounds_(rounds) {
  const auto& [model, signature] = workload.parts.front();
  if (!model.subgraphs.empty()) operators_ = model.subgraphs[signature.subgraph].operators.size();
}

void Expenses::learn(const Placement& placement, Nanoseconds opening, Nanoseconds run) {
  by_placement_[outline_of(placement)] = {opening, run};
  const Seen one{opening / placement.sessions(), run};
  if (quickest_.run == 0 || run < quickest_.run) quickest_ = one;
  if (one.opening > slowest_.opening) slowest_ = one;
  if (!placement.is_whole()) return;
  Seen& seen =
      by_backend_.try_emplace(placement.segments.front().backend.name(), one).first->second;
  seen = {one.opening, std::min(seen.run, run)};
}

void Expenses::learn_check(const Placement& placement, Nanoseconds time) {
  check_ = std::max<Nanoseconds>(time / 4, time - (kOpeningsInCheck * of_opening(placement)));
}

Expenses::Seen Expenses::likely(const BackendSpec& backend) const {
  const auto seen = by_backend_.find(backend.name());
  return seen != by_backend_.end() ? seen->second : Seen{slowest_.opening, quickest_.run};
}

Expenses::Seen Expenses::likely(const Placement& placement) const {
  if (const auto seen = by_placement_.find(outline_of(placement)); seen != by_placement_.end())
    return seen->second;
  double opening = 0;
  double run = 0;
  std::map<std::string, int> segments;
  for (const PlacedSegment& segment : placement.segments) {
    const Seen whole = likely(segment.backend);
    const double share = share_of_operators(segment, operators_);
    const double fixed =
        segments[segment.backend.engine]++ == 0 ? kOpeningOfAnyPart : kOpeningOfASegment;
    opening += (fixed + share) * static_cast<double>(whole.opening);
    run += share * static_cast<double>(whole.run);
  }
  return {static_cast<Nanoseconds>(opening) * placement.sessions(), static_cast<Nanoseconds>(run)};
}

Nanoseconds Expenses::of_opening(const Placement& placement) const {
  return likely(placement).opening;
}

Nanoseconds Expenses::of_run(const Placement& placement) const { return likely(placement).run; }

Nanoseconds Expenses::of_trial(const Placement& placement) const {
  const auto [opening, run] = likely(placement);
  return opening +
         std::max(rounds_, CostRounds::kLeastRounds * kRunsInTurn * (run + quickest_.run));
}

Nanoseconds Expenses::of_check(const Placement& placement) const {
  return check_ + (kOpeningsInCheck * of_opening(placement));
}

Nanoseconds Expenses::of_replicate(const Placement& placement) const {
  const auto [opening, run] = likely(placement);
  const Nanoseconds shortest = placement.streams > 1 ? kShortestTurnInStreams : kShortestTurn;
  return opening + (kTurnsInReplicate * std::max(shortest, kRunsInTurn * run));
}

}  // namespace nnlap
