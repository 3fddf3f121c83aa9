#include "host/planner/field.h"

#include <cmath>

#include "core/base/folders.h"
#include "host/verify/check.h"

namespace nnlap {
namespace {

// Of the budget: for one candidate's check of the given samples, and for the accuracy of all the
// candidates that need it to pass.
constexpr double kShareForACheck = 0.15;
constexpr double kShareToScreen = 0.15;

// A large gain that a trial has measured is believed after this many.
constexpr Nanoseconds kLeastReplicatesToConfirm = 2;

// In its check, its profile, the trials of its settings and the race.
constexpr Nanoseconds kOpeningsOfALeader = 12;

// Lower precision needs more than the lack of a difference.
void refuse_unchecked_lowering(Measurement& measurement) {
  Check& check = measurement.verdicts.check;
  if (measurement.error || !lowers_precision(measurement) || check.status != Agreement::kUnchecked)
    return;
  check.status = Agreement::kDiffers;
  measurement.verdicts.notices.warn(WarningCode::kDiffers,
                                    "its outputs cannot be held to the budget: " + check.reason,
                                    "it is not chosen; give real data with --input");
}

}  // namespace

Field::Field(const PlanRequest& request, CandidateSet& set, Budget& budget)
    : request_(&request),
      set_(&set),
      budget_(&budget),
      checks_(set),
      cache_(set.candidates().front().description,
             request.cost_folder.empty() ? cache_folder() / "costs"
                                         : std::filesystem::path(request.cost_folder),
             request.remeasure, notices_),
      meter_(setup(), set.request().common, cache_, budget, notices_) {
  checks_.screen_accuracy_for(budget.part(kShareToScreen));
  checks_.check_samples_for(std::min(budget.part(kShareForACheck), verify::kDefaultCheckTime));
}

Placement Field::placement_of(std::size_t index) const {
  const ComparedCandidate& candidate = (*this)[index];
  return candidate.request.placement.value_or(whole_on(candidate.description.backend));
}

Placement Field::whole_on(const BackendSpec& backend) const {
  Placement placement = Placement::whole(backend);
  placement.streams = streams_for(request_->goal, placement, device().clusters);
  return placement;
}

std::size_t Field::enter(const Placement& placement, std::optional<double> cost) {
  if (cost) trial_costs_[size()] = *cost;
  if (placement.is_whole()) {
    set_->add_late({placement.segments.front().backend});
  } else {
    set_->add_late({.placement = placement}).description.label =
        fmt::format("split, {}", name_of(placement.executor));
  }
  return size() - 1;
}

void Field::arrange(std::size_t index) {
  ComparedCandidate& candidate = (*this)[index];
  if (request_->goal == Goal::kThroughput && !candidate.description.scenario.streams) {
    candidate.description.scenario.streams = placement_of(index).streams;
    // A drawing has had the plan made already.
    if (candidate.candidate) candidate.adopt_plan(candidate.candidate->plan, *budget_);
  }
  candidate.arrange();
}

void Field::refuse_lowering(ComparedCandidate& candidate) const {
  if (!candidate.error && !request_->may_lower_precision && lowers_precision(candidate))
    candidate.fail(engine_error("it lowers the precision, {}", kOnlyUnderTolerance));
}

bool Field::time(std::size_t index) {
  ComparedCandidate& candidate = (*this)[index];
  left_out_.erase(index);
  set_->attempt(candidate, [&] {
    arrange(index);
    meter_.time(candidate);
  });
  refuse_lowering(candidate);
  if (!is_checked(index))
    candidate.verdicts.check.reason = "the planner checks only what it might choose";
  return is_in_the_running(index);
}

bool Field::check(std::size_t index) {
  if (is_checked(index)) return is_in_the_running(index);
  ComparedCandidate& candidate = (*this)[index];
  budget_->report("checking the outputs");
  const Nanoseconds began = budget_->spent();
  candidate.attempt([&] { arrange(index); });
  checks_.qualify(candidate);
  checked_.insert(index);
  refuse_lowering(candidate);
  refuse_unchecked_lowering(candidate);
  if (!candidate.error) meter_.learn_check(placement_of(index), budget_->spent() - began);
  // The check may have moved it to LiteRT's Interpreter.
  if (!candidate.error && !candidate.timing && meter_.cost_of(candidate)) {
    meter_.forget(candidate);
    time(index);
  }
  return is_in_the_running(index);
}

bool Field::confirm_accuracy(std::size_t index, Nanoseconds time) {
  checks_.confirm_accuracy((*this)[index], time);
  refuse_unchecked_lowering((*this)[index]);
  return is_in_the_running(index);
}

bool Field::is_in_the_running(std::size_t index) const {
  return !(*this)[index].error && (*this)[index].verdicts.standing() != Standing::kWrong;
}

bool Field::has_wrong_kin(std::size_t index) const {
  const BackendSpec family = family_of((*this)[index].description.backend);
  return !is_checked(index) && std::ranges::any_of(checked_, [&](std::size_t other) {
    return (*this)[other].verdicts.standing() == Standing::kWrong &&
           family_of((*this)[other].description.backend) == family;
  });
}

std::optional<double> Field::first_cost(std::size_t index) const {
  const auto trial = trial_costs_.find(index);
  return trial != trial_costs_.end() ? trial->second : meter_.cost_of((*this)[index]);
}

std::optional<double> Field::cost(std::size_t index) const {
  const std::optional<double> first = first_cost(index);
  const std::optional<double> timed = meter_.cost_of((*this)[index]);
  return timed ? std::sqrt(*first * *timed) : first;
}

std::vector<std::size_t> Field::by_cost() const {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < size(); ++index) {
    if (cost(index) && is_in_the_running(index)) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return *cost(index); });
  return order;
}

std::optional<std::size_t> Field::leader() const {
  const auto rank = [&](std::size_t index) {
    return std::pair(is_single(index), (*this)[index].verdicts.standing());
  };
  std::optional<std::size_t> best;
  for (const std::size_t index : by_cost()) {
    if (is_checked(index) && (*this)[index].timing && (!best || rank(index) > rank(*best)))
      best = index;
  }
  return best;
}

// The leader is opened again and again. If that would use up the budget, one that is nearly as fast
// and quick to open leads in its place, and the fastest may still win the race.
std::vector<std::size_t> Field::order_of_checking() const {
  std::vector<std::size_t> order = by_cost();
  std::erase_if(order, [&](std::size_t index) { return !(*this)[index].timing; });
  std::ranges::stable_partition(order, std::bind_front(&Field::is_single, this));
  if (order.empty() || is_checked(order.front())) return order;
  const Nanoseconds opening = expenses().of_opening(placement_of(order.front()));
  if (budget_->affords(kOpeningsOfALeader * opening)) return order;
  const auto stand_in = std::ranges::find_if(order, [&](std::size_t index) {
    return is_single(index) && *cost(index) <= kCloseBehind * *cost(order.front()) &&
           2 * expenses().of_opening(placement_of(index)) < opening;
  });
  if (stand_in != order.end()) std::rotate(order.begin(), stand_in, stand_in + 1);
  return order;
}

// Where two candidates in a row cannot be judged, the cause is in the model or its inputs.
std::optional<std::size_t> Field::find_leader() {
  int unjudged = 0;
  for (const std::size_t index : order_of_checking()) {
    if (!is_checked(index) && leader() &&
        (unjudged > 1 || !budget_->affords(expenses().of_check(placement_of(index)))))
      continue;
    if (!check(index)) continue;
    if ((*this)[index].verdicts.standing() == Standing::kPassed) break;
    ++unjudged;
  }
  const std::optional<std::size_t> found = leader();
  if (found) meter_.hold_to((*this)[*found]);
  return found;
}

Nanoseconds Field::time_to_confirm(const Placement& placement) const {
  const std::optional<std::size_t> rival = leader();
  return expenses().of_check(placement) +
         (kLeastReplicatesToConfirm *
          (expenses().of_replicate(placement) +
           (rival ? expenses().of_replicate(placement_of(*rival)) : 0)));
}

BackendSpec family_of(BackendSpec backend) {
  backend.threads.reset();
  backend.cpus.clear();
  return backend;
}

int streams_for(Goal goal, const Placement& placement, std::span<const Cluster> clusters) {
  if (goal == Goal::kLatency) return 1;
  if (placement.executor == Executor::kPipeline) return placement.streams_to_fill_pipeline();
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
