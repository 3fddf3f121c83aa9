#include "host/planner/proposals.h"

#include "host/schedule/forecast.h"
#include "host/schedule/search.h"
#include "host/schedule/stages.h"

namespace nnlap {
namespace {

constexpr int kMostSideBySide = 4;

constexpr std::size_t kMostSplitTrials = 14;

// The search ends after this many trials in a row that brought no gain, or, once one has, after
// the second number.
constexpr int kPatience = 3;
constexpr int kPatienceAfterAGain = 4;

// A split is tried if it is forecast to take less than the first share of the leader's time, and
// less than the second of the best split's. Taking less than the third is a gain.
constexpr double kPromising = 0.99;
constexpr double kAsPromising = 1.03;
constexpr double kGained = 0.98;

// Of the leader's time. A search finds the errors of the profiles along with their truths, and the
// more so the more it cuts.
constexpr double kRiskOfCut = 0.006;

// Of the leader's time. Lanes wait for each other, so they suffer more from other work on the
// machine. A parallel plan must overlap this much, and be this much ahead of one in line.
constexpr double kRiskOfLanes = 0.04;

// Until a parallel plan has been measured.
constexpr double kGuessForCrowding = 1.05;

constexpr double kSearchEffort = 0.2;

std::vector<Crewing> crewings_for(std::span<const Target> targets, Goal goal, int cpus,
                                  bool may_use_lanes) {
  std::set<int> thread_counts;
  std::vector<std::string> clusters;
  for (const Target& target : targets) {
    thread_counts.insert(target.backend.thread_count());
    if (!target.backend.cpus.empty() && std::ranges::count(clusters, target.backend.cpus) == 0)
      clusters.push_back(target.backend.cpus);
  }
  std::vector<Crewing> crewings;
  const int most = *thread_counts.rbegin();
  for (const int threads : thread_counts) {
    // In streams an accelerator would be shared, which is a pipeline's work.
    if (threads == most || goal == Goal::kThroughput)
      crewings.push_back({.most_threads = threads, .only_cpus = goal == Goal::kThroughput});
    if (may_use_lanes && 2 * threads <= cpus && clusters.size() < 2)
      crewings.push_back(
          {most, static_cast<std::size_t>(std::min(cpus / threads, kMostSideBySide)), threads});
  }
  if (!may_use_lanes) return crewings;
  if (clusters.size() > 1) crewings.push_back({most, clusters.size(), most, clusters});
  if (std::ranges::any_of(targets, &Target::accelerator)) {
    // The thread that drives it needs a CPU too.
    const int beside =
        *std::prev(thread_counts.upper_bound(std::max(*thread_counts.begin(), cpus - 1)));
    crewings.push_back({most, 2, beside, {}, true});
  }
  return crewings;
}

}  // namespace

SplitSearch::SplitSearch(Field& field, Survey& survey, bool may_use_lanes)
    : field_(&field),
      survey_(&survey),
      goal_(field.request().goal),
      baseline_(*field.cost(*field.leader())),
      crewings_(crewings_for(survey.targets(), goal_, static_cast<int>(field.device().cpus.size()),
                             may_use_lanes)) {
  seen_.insert(outline_of(field.placement_of(*field.leader())));
}

void SplitSearch::run() {
  for (int vain = 0; tried_.size() < kMostSplitTrials; ++vain) {
    const double best = std::min(baseline_, fastest() != nullptr ? fastest()->time() : baseline_);
    if (vain >= (best < kGained * baseline_ ? kPatienceAfterAGain : kPatience)) break;
    std::optional<Trial> next =
        best < kGained * baseline_ ? on_most_threads(*fastest()) : std::nullopt;
    if (!next) next = most_promising();
    if (!next) break;
    if (try_out(*std::move(next)) && tried_.back().time() < kGained * best) vain = -1;
  }
  // Each lane of a pipeline keeps fewer weights in its cache, which no price shows.
  const auto is_pipeline = [](const Trial& trial) {
    return trial.split.placement.executor == Executor::kPipeline;
  };
  if (goal_ != Goal::kThroughput || std::ranges::any_of(tried_, is_pipeline)) return;
  std::vector<Trial> pipelines;
  for (std::size_t crewing = 0; crewing < crewings_.size(); ++crewing)
    add_pipeline(crewing, pipelines);
  if (!pipelines.empty()) try_out(std::ranges::min(pipelines, {}, &Trial::time));
}

bool SplitSearch::try_out(Trial trial) {
  Placement& placement = trial.split.placement;
  seen_.insert(outline_of(placement));
  // A gain that is already measured keeps its claim on the time.
  Nanoseconds afterwards = field_->time_to_confirm(placement);
  if (const Trial* const best = fastest(); best != nullptr && best->time() < baseline_)
    afterwards = std::max(afterwards, field_->time_to_confirm(best->split.placement));
  const std::optional<Cost> cost = field_->meter().measure(placement, afterwards);
  if (cost) {
    survey_->learn(placement, *cost);
    placement.predicted = cost->time;
    trial.is_measured = true;
  }
  tried_.push_back(std::move(trial));
  return cost.has_value();
}

const SplitSearch::Trial* SplitSearch::fastest() const {
  const Trial* best = nullptr;
  for (const Trial& trial : tried_) {
    if (trial.is_measured && !trial.is_taken && (best == nullptr || trial.time() < best->time()))
      best = &trial;
  }
  return best;
}

std::optional<ProposedSplit> SplitSearch::take_best(std::optional<Executor> executor) {
  Trial* best = nullptr;
  for (Trial& trial : tried_) {
    if (trial.is_measured && !trial.is_taken &&
        trial.split.placement.executor == executor.value_or(trial.split.placement.executor) &&
        (best == nullptr || trial.time() + trial.risk < best->time() + best->risk))
      best = &trial;
  }
  if (best == nullptr) return std::nullopt;
  best->is_taken = true;
  // The prices have learned from the trial since it was forecast.
  if (best->split.placement.executor != Executor::kPipeline) {
    const PricedProcessors priced = table_for(best->crewing);
    if (priced.backends == best->backends) {
      Trial again = trial_of(best->crewing, priced, best->schedule);
      again.split.placement.predicted = best->time();
      return again.split;
    }
  }
  return best->split;
}

void SplitSearch::exclude(const BackendSpec& backend) {
  survey_->exclude(backend);
  for (Trial& trial : tried_) {
    trial.is_taken |=
        std::ranges::count(trial.split.placement.segments, backend, &PlacedSegment::backend) != 0;
  }
}

std::optional<SplitSearch::Trial> SplitSearch::most_promising() const {
  std::vector<Trial> found;
  for (std::size_t crewing = 0; crewing < crewings_.size(); ++crewing) {
    if (goal_ == Goal::kThroughput && crewings_[crewing].lanes > 1) {
      add_pipeline(crewing, found);
    } else {
      add_schedules(crewing, found);
    }
  }
  double limit = kPromising * baseline_;
  if (const Trial* const best = fastest()) {
    add_neighbours(*best, found);
    limit = std::min(limit, kAsPromising * best->time());
  }
  std::erase_if(found, [&](const Trial& trial) {
    const Placement& placement = trial.split.placement;
    const bool has_idle_lanes = placement.executor == Executor::kParallel &&
                                trial.split.forecast.overlap < kRiskOfLanes * baseline_;
    return trial.time() >= limit || has_idle_lanes || placement.is_whole() ||
           seen_.contains(outline_of(placement));
  });
  if (found.empty()) return std::nullopt;
  return std::ranges::min(found, {}, [](const Trial& trial) { return trial.time() + trial.risk; });
}

// Other work on the machine hides the gain from threads for seconds at a time. So a split that
// gains is tried with its longest segment on the most threads, whatever the prices say.
std::optional<SplitSearch::Trial> SplitSearch::on_most_threads(const Trial& best) const {
  const PricedProcessors priced = table_for(best.crewing);
  const Placement& placement = best.split.placement;
  if (placement.executor != Executor::kLinear || priced.backends != best.backends)
    return std::nullopt;
  const BackendSpec own =
      std::ranges::max(placement.segments, {}, &PlacedSegment::predicted).backend;
  const auto widest = std::ranges::max_element(priced.backends, {}, [&](const BackendSpec& other) {
    return family_of(other) == family_of(own) && other.cpus == own.cpus ? other.thread_count() : 0;
  });
  Schedule schedule = best.schedule;
  for (std::size_t& processor : schedule.processor) {
    if (priced.backends[processor] == own) processor = widest - priced.backends.begin();
  }
  Trial trial = trial_of(best.crewing, priced, std::move(schedule));
  const Placement& wider = trial.split.placement;
  if (wider.is_whole() || trial.time() == kUnsupported || seen_.contains(outline_of(wider)))
    return std::nullopt;
  return trial;
}

// The higher the risk that is put on each cut, the simpler the schedule.
void SplitSearch::add_schedules(std::size_t crewing, std::vector<Trial>& found) const {
  const PricedProcessors priced = table_for(crewing);
  const bool has_lanes = crewings_[crewing].lanes > 1;
  for (const double risk : {kRiskOfCut, 4 * kRiskOfCut}) {
    CostTable wary = priced.table;
    for (Processor& processor : wary.processors) processor.prices.call += risk * baseline_;
    auto schedule = find_schedule(wary, has_lanes ? Wanted::kSeveralLanes : Wanted::kOneLaneSplit,
                                  kSearchEffort);
    if (schedule) found.push_back(trial_of(crewing, priced, *std::move(schedule)));
    if (has_lanes) break;
  }
}

// One segment on another backend, or one cut moved by a piece.
void SplitSearch::add_neighbours(const Trial& best, std::vector<Trial>& found) const {
  const PricedProcessors priced = table_for(best.crewing);
  if (best.split.placement.executor != Executor::kLinear || priced.backends != best.backends)
    return;
  const std::vector<std::size_t>& order = best.schedule.order;
  const auto add = [&](std::size_t first, std::size_t end, std::size_t processor) {
    Schedule schedule = best.schedule;
    for (std::size_t i = first; i < end; ++i) {
      if (priced.table.processors[processor].prices.task[order[i]] == kUnsupported) return;
      schedule.processor[order[i]] = processor;
    }
    found.push_back(trial_of(best.crewing, priced, std::move(schedule)));
  };
  const auto processor_at = [&](std::size_t i) { return best.schedule.processor[order[i]]; };
  for (std::size_t first = 0, end = 1; end <= order.size(); ++end) {
    if (end < order.size() && processor_at(end) == processor_at(first)) continue;
    for (std::size_t processor = 0; processor < priced.backends.size(); ++processor)
      add(first, end, processor);
    if (end == order.size()) break;
    add(end - 1, end, processor_at(end));
    add(end, end + 1, processor_at(first));
    first = end;
  }
}

void SplitSearch::add_pipeline(std::size_t crewing, std::vector<Trial>& found) const {
  if (crewings_[crewing].lanes == 1) return;
  const PricedProcessors priced = survey_->table_for(crewings_[crewing]);
  const std::optional<Stages> stages = find_stages(priced.table);
  if (!stages) return;
  Trial& trial = found.emplace_back(Trial{.crewing = crewing});
  std::vector<PlacedSegment> segments;
  std::vector<std::vector<std::size_t>> tasks;
  for (const auto& [end, processor, duration] : stages->stages) {
    segments.push_back(
        {priced.backends[processor], {}, priced.table.processors[processor].lane, false, duration});
    tasks.emplace_back();
    for (std::size_t task = trial.schedule.processor.size(); task < end; ++task)
      tasks.back().push_back(task);
    trial.schedule.processor.resize(end, processor);
  }
  trial.split.placement = survey_->pieces().place(Executor::kPipeline, std::move(segments), tasks);
  trial.split.placement.predicted = stages->period;
  finish(trial, priced.table);
}

SplitSearch::Trial SplitSearch::trial_of(std::size_t crewing, const PricedProcessors& priced,
                                         Schedule schedule) const {
  Trial trial{crewing, std::move(schedule), priced.backends};
  trial.split.placement = survey_->pieces().place(
      crewings_[crewing].lanes > 1 ? Executor::kParallel : Executor::kLinear, priced.table,
      trial.schedule, priced.backends);
  if (Placement& placement = trial.split.placement; placement.executor == Executor::kLinear) {
    // One run follows another, so there is a turn from the last segment to the first too.
    const auto& [order, processor] = trial.schedule;
    const double turn =
        priced.table.passages[processor[order.back()]][processor[order.front()]].turn;
    *placement.segments.front().predicted += turn;
    *placement.predicted += turn;
  }
  finish(trial, priced.table);
  return trial;
}

// From the time of one session to that of an inference.
void SplitSearch::finish(Trial& trial, const CostTable& table) const {
  auto& [placement, forecast] = trial.split;
  for (std::size_t task = 0; task < table.graph.size(); ++task)
    forecast.work += table.processors[trial.schedule.processor[task]].prices.task[task];
  double busy = 0;
  for (const PlacedSegment& segment : placement.segments) busy += *segment.predicted;
  forecast.cuts = std::max(0.0, busy - forecast.work);
  if (has_lanes(placement.executor)) forecast.overlap = busy - *placement.predicted;

  placement.streams = streams_for(goal_, placement, field_->device().clusters);
  *placement.predicted /= placement.sessions();
  trial.risk = kRiskOfCut * baseline_ * static_cast<double>(placement.segments.size() - 1);
  if (placement.executor == Executor::kParallel) trial.risk += kRiskOfLanes * baseline_;
}

// The crowding is the one that best explains the parallel plans measured so far.
PricedProcessors SplitSearch::table_for(std::size_t crewing) const {
  PricedProcessors priced = survey_->table_for(crewings_[crewing]);
  double excess = 0;
  double overlap = 0;
  for (const Trial& trial : tried_) {
    if (trial.split.placement.executor != Executor::kParallel || !trial.is_measured ||
        trial.crewing != crewing || trial.backends != priced.backends)
      continue;
    priced.table.crowding = 1;
    const double uncrowded = Forecaster(priced.table).play(trial.schedule);
    priced.table.crowding = 2;
    const double side_by_side = Forecaster(priced.table).play(trial.schedule) - uncrowded;
    excess += (trial.time() - uncrowded) * side_by_side;
    overlap += side_by_side * side_by_side;
  }
  priced.table.crowding =
      overlap > 0 ? std::clamp(1 + (excess / overlap), 1.0, 2.0) : kGuessForCrowding;
  return priced;
}

}  // namespace nnlap
