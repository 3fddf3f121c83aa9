#include "host/planner/proposals.h"

#include "host/schedule/forecast.h"
#include "host/schedule/search.h"

namespace nnlap {
namespace {

constexpr int kMostSearches = 5;
constexpr int kMostSideBySide = 4;

struct TriedSchedule {
  Crewing crewing;
  Schedule schedule;
  std::vector<BackendSpec> backends;
  std::optional<double> measured;

  bool is_parallel() const { return crewing.lanes > 1; }
};

class SplitSearch {
 public:
  SplitSearch(Survey& survey, std::span<const Target> targets, Goal goal, const DeviceInfo& device)
      : survey_(&survey), goal_(goal), device_(&device) {
    const int cpus = static_cast<int>(device.cpus.size());
    std::set<int> thread_counts;
    std::vector<std::string> clusters;
    for (const Target& target : targets) {
      thread_counts.insert(target.backend.thread_count());
      if (!target.backend.cpus.empty() && std::ranges::count(clusters, target.backend.cpus) == 0)
        clusters.push_back(target.backend.cpus);
    }
    const int most = *thread_counts.rbegin();
    for (const int threads : thread_counts) {
      if (threads == most || goal == Goal::kThroughput) crewings_.push_back({threads});
      if (2 * threads <= cpus && clusters.size() < 2)
        crewings_.push_back(
            {most, static_cast<std::size_t>(std::min(cpus / threads, kMostSideBySide)), threads});
    }
    if (clusters.size() > 1) crewings_.push_back({most, clusters.size(), most, clusters});
    if (std::ranges::any_of(targets, &Target::accelerator)) {
      // The thread that drives it needs a CPU too.
      const int beside =
          *std::prev(thread_counts.upper_bound(std::max(*thread_counts.begin(), cpus - 1)));
      crewings_.push_back({most, 2, beside, {}, true});
    }
  }

  std::vector<ProposedSplit> run() {
    for (int round = 0; round < kMostSearches && search(); ++round) continue;
    std::vector<ProposedSplit> proposals;
    for (const bool parallel : {false, true}) {
      std::optional<std::pair<double, ProposedSplit>> best;
      for (const TriedSchedule& tried : tried_) {
        if (tried.is_parallel() != parallel) continue;
        ProposedSplit proposal = proposal_of(tried);
        // A time that was measured is worth more than one that was only forecast.
        const double time = tried.measured.value_or(2 * *proposal.placement.predicted);
        if (tried.measured) proposal.placement.predicted = time;
        if (!best || time < best->first) best = {time, std::move(proposal)};
      }
      if (!best) continue;
      proposals.push_back(best->second);
      if (!parallel) proposals.emplace_back(best->second).placement.executor = Executor::kDataflow;
    }
    return proposals;
  }

 private:
  // False if there is no use in searching again.
  bool search() {
    const std::size_t known = tried_.size();
    std::vector<Placement> placements;
    for (const Crewing& crewing : crewings_) {
      PricedProcessors priced = table_for(crewing);
      auto schedule = find_schedule(
          priced.table, crewing.lanes > 1 ? Wanted::kSeveralLanes : Wanted::kOneLaneSplit);
      if (!schedule) continue;
      TriedSchedule tried{crewing, *std::move(schedule), std::move(priced.backends)};
      Placement placement = proposal_of(tried).placement;
      if (!seen_.insert(outline_of(placement)).second) continue;
      tried_.push_back(std::move(tried));
      placements.push_back(std::move(placement));
    }
    const auto costs = survey_->measure(placements, Budget::kMeasuring);
    for (std::size_t i = 0; i < costs.size(); ++i) {
      if (costs[i]) tried_[known + i].measured = costs[i]->time;
    }
    return std::ranges::any_of(costs, &std::optional<Cost>::has_value);
  }

  static std::string outline_of(const Placement& placement) {
    std::string outline;
    for (const PlacedSegment& segment : placement.segments)
      outline += fmt::format("{} {} {};", format_ranges(segment.operators), segment.backend.text(),
                             segment.lane);
    return outline;
  }

  // The crowding is the one that best explains the parallel plans measured so far.
  PricedProcessors table_for(const Crewing& crewing) const {
    double excess = 0;
    double overlap = 0;
    for (const TriedSchedule& tried : tried_) {
      if (!tried.is_parallel() || !tried.measured ||
          tried.crewing.drives_accelerator != crewing.drives_accelerator)
        continue;
      CostTable table = survey_->table_for(tried.crewing).table;
      const double uncrowded = Forecaster(table).play(tried.schedule);
      table.crowding = 2;
      const double side_by_side = Forecaster(table).play(tried.schedule) - uncrowded;
      excess += (*tried.measured - uncrowded) * side_by_side;
      overlap += side_by_side * side_by_side;
    }
    PricedProcessors priced = survey_->table_for(crewing);
    const double crowding_alone = crewing.drives_accelerator ? 1 : survey_->crowding();
    priced.table.crowding =
        overlap > 0 ? std::clamp(1 + (excess / overlap), 1.0, 2.0) : crowding_alone;
    return priced;
  }

  ProposedSplit proposal_of(const TriedSchedule& tried) const {
    const CostTable table = table_for(tried.crewing).table;
    ProposedSplit proposal{
        survey_->pieces().place(tried.is_parallel() ? Executor::kParallel : Executor::kLinear,
                                table, tried.schedule, tried.backends)};
    Placement& placement = proposal.placement;
    Forecast& forecast = proposal.forecast.emplace();
    for (std::size_t task = 0; task < table.graph.size(); ++task)
      forecast.work += table.processors[tried.schedule.processor[task]].prices.task[task];
    forecast.cuts = -forecast.work;
    for (const PlacedSegment& segment : placement.segments) forecast.cuts += *segment.predicted;
    forecast.overlap = forecast.work + forecast.cuts - *placement.predicted;

    placement.streams = streams_for(goal_, placement, device_->clusters);
    if (placement.streams > 1) *placement.predicted *= survey_->crowding() / placement.streams;
    return proposal;
  }

  Survey* survey_;
  Goal goal_;
  const DeviceInfo* device_;
  std::vector<Crewing> crewings_;
  std::vector<TriedSchedule> tried_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<ProposedSplit> propose_splits(Survey& survey, std::span<const Target> targets,
                                          Goal goal, const DeviceInfo& device) {
  return SplitSearch(survey, targets, goal, device).run();
}

int streams_for(Goal goal, const Placement& placement, std::span<const Cluster> clusters) {
  if (goal == Goal::kLatency) return 1;
  std::set<int> cpus;
  for (const PlacedSegment& segment : placement.segments) {
    if (segment.backend.cpus.empty()) {
      for (const Cluster& cluster : clusters) cpus.insert(cluster.cpus.begin(), cluster.cpus.end());
    } else {
      std::ranges::copy(select_cpus(segment.backend.cpus, clusters),
                        std::inserter(cpus, cpus.end()));
    }
  }
  return std::max(1, static_cast<int>(cpus.size()) / placement.threads());
}

}  // namespace nnlap
