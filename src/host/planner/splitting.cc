#include "host/planner/splitting.h"

#include "host/planner/coarsening.h"
#include "host/planner/lowering.h"
#include "host/planner/operator_times.h"
#include "host/planner/proposals.h"
#include "host/planner/prospects.h"
#include "host/planner/targets.h"
#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

// Below this bound no split is tried: its cuts would cost as much.
constexpr double kLeastBound = 1.04;

// A split whose trial took less than this share of the leader's time is checked and raced at once.
// Any other is first timed again.
constexpr double kClearlyAhead = 0.95;

constexpr double kFarBehindLeader = 3;
constexpr Nanoseconds kRoomForARunnerUp = 3;  // Times what its own confirming takes.
constexpr int kMostWrongSplits = 3;

class Splitter {
 public:
  Splitter(Field& field, Splitting& found)
      : field_(&field),
        found_(&found),
        graph_(learn_cut_graph(field.setup())),
        units_(Pieces::of_each_unit(graph_)),
        before_(field.meter().counts()) {}

  void run() {
    if (!field_->leader() && !lead_with_parts()) {
      found_->why_no_split = "no backend that gives right outputs is left to take a part";
      return;
    }
    const std::string& exec_time_file = field_->request().exec_time_out;
    if (units_.size() < 2 && exec_time_file.empty()) {
      found_->why_no_split = "it is one piece";
      return;
    }
    if (!exec_time_file.empty())
      std::ranges::for_each(field_->by_cost(), std::bind_front(&Field::check, field_));
    const std::vector<Target> targets = find_targets(*field_, units_);
    if (targets.empty()) {
      found_->why_no_split = why_none();
      return;
    }
    const Pieces pieces = coarsen(units_, targets);
    Survey survey(pieces, targets);
    search(survey);
    if (field_->leader()) lower_parts(targets);
    if (exec_time_file.empty()) return;
    ExecTimes times = ExecTimes::read_earlier(exec_time_file);
    times.merge(time_each_operator(survey, field_->meter()));
    times.write(exec_time_file);
  }

 private:
  // Such a split is an answer, however short the budget.
  bool lead_with_parts() {
    const std::optional<Placement> cover = cover_with_parts(*field_, units_);
    return cover && field_->time(field_->enter(*cover)) && field_->find_leader();
  }

  void search(Survey& survey) {
    if (!field_->find_leader()) return;
    const PlanRequest& request = field_->request();
    const std::span<const Target> targets = survey.targets();
    bool may_use_lanes = request.side_by_side;
    if (targets.front().runs_whole) {
      const GainBounds bounds =
          bound_gains(units_, targets, request.goal, field_->device().cpus.size());
      const bool is_complete = has_every_family(targets);
      const double bound = may_use_lanes ? bounds.side_by_side : bounds.in_line;
      if (is_complete) found_->gain_bound = bound;
      found_->slow_spots = find_slow_spots(units_, targets);
      if (request.goal == Goal::kLatency) {
        may_use_lanes &= bounds.side_by_side >= kLeastBound * bounds.in_line;
        if (is_complete && bound < kLeastBound) {
          found_->why_no_split = "no split could gain enough to pay for its cuts";
          return;
        }
      }
    }
    SplitSearch splits(*field_, survey, may_use_lanes);
    const std::size_t entered = field_->size();
    for (int wrong = 0; wrong < kMostWrongSplits && field_->leader(); ++wrong) {
      splits.run();
      if (!field_->find_leader() || admit(splits, splits.take_best())) break;
    }
    if (field_->leader()) admit_runner_up(splits);
    bool has_pipeline = false;
    for (std::size_t index = entered; index < field_->size(); ++index)
      has_pipeline |= field_->placement_of(index).executor == Executor::kPipeline;
    if (!has_pipeline && field_->leader()) admit(splits, splits.take_best(Executor::kPipeline));
    if (field_->size() == entered) found_->why_no_split = why_none();
  }

  // Otherwise one that has no times might have raised the bound. One that is far behind, and too
  // slow to profile, is not waited for.
  bool has_every_family(std::span<const Target> targets) const {
    std::set<std::string> lacking;
    std::set<std::string> settled;
    for (const Target& target : targets) settled.insert(family_of(target.backend).text());
    for (std::size_t index = 0; index < field_->size(); ++index) {
      if (!field_->is_single(index) || !field_->is_in_the_running(index) ||
          field_->has_wrong_kin(index))
        continue;
      const std::optional<double> cost = field_->cost(index);
      const bool is_far_behind =
          cost && *cost > kFarBehindLeader * *field_->cost(*field_->leader());
      const auto left_out = field_->left_out().find(index);
      if (left_out != field_->left_out().end() && left_out->second.empty()) continue;
      (is_far_behind ? settled : lacking)
          .insert(family_of((*field_)[index].description.backend).text());
    }
    return std::ranges::includes(settled, lacking);
  }

  // The best of many trials is partly the luckiest, so the next may be the faster.
  void admit_runner_up(SplitSearch& splits) {
    const Placement* const next = splits.fastest_left();
    if (next != nullptr && *next->predicted < kClearlyAhead * *field_->cost(*field_->leader()) &&
        field_->budget().affords(kRoomForARunnerUp * field_->time_to_confirm(*next)))
      admit(splits, splits.take_best());
  }

  // False if the split is wrong, so that another is wanted.
  bool admit(SplitSearch& splits, const std::optional<ProposedSplit>& split) {
    if (!split) return true;
    const Placement& placement = split->placement;
    const double lead = *field_->cost(*field_->leader());
    const bool is_ahead = *placement.predicted < kClearlyAhead * lead;
    // The search has left the time for one that it measured, but not for one from the cache.
    const Expenses& expenses = field_->expenses();
    if (!field_->budget().affords(is_ahead ? expenses.of_opening(placement)
                                           : expenses.of_trial(placement))) {
      ++field_->meter().counts().skipped;
      return true;
    }
    const std::size_t index = field_->enter(placement, placement.predicted);
    found_->forecasts[index] = split->forecast;
    if (!is_ahead && (!field_->time(index) || *field_->cost(index) >= lead ||
                      !field_->budget().affords(field_->time_to_confirm(placement))))
      return !(*field_)[index].error;
    if (field_->check(index)) return true;
    if (!(*field_)[index].timing && field_->budget().affords(expenses.of_trial(placement)))
      field_->time(index);  // So that the table shows what was wrong.
    for (const PlacedSegment& segment : placement.segments) {
      if (is_wrong(segment.backend)) splits.exclude(segment.backend);
    }
    return false;
  }

  bool is_wrong(const BackendSpec& backend) {
    for (std::size_t index = 0; index < field_->size(); ++index) {
      if (!field_->is_single(index) || (*field_)[index].description.backend != backend ||
          !(*field_)[index].timing)
        continue;
      const bool can_tell =
          field_->is_checked(index) ||
          field_->budget().affords(field_->expenses().of_check(field_->placement_of(index)));
      return !can_tell || !field_->check(index);
    }
    return true;  // It fails on the whole model, and nothing vouches for it.
  }

  void lower_parts(std::span<const Target> targets) {
    const Target& leader = targets.front();
    if (!leader.runs_whole || is_lower_precision(leader.backend)) return;
    std::optional<std::size_t> fastest;
    for (std::size_t index = 0; index < field_->size(); ++index) {
      const ComparedCandidate& each = (*field_)[index];
      if (field_->is_single(index) && !each.error && each.timing && lowers_precision(each) &&
          !field_->is_in_the_running(index) &&
          *field_->cost(index) < *field_->cost(fastest.value_or(*field_->leader())))
        fastest = index;
    }
    if (!fastest) return;
    found_->gain_bound.reset();  // It knew nothing of this backend.
    const std::optional<Target> lowered = make_target(*field_, units_, *fastest);
    if (!lowered) return;
    // A cut within one engine is the cheapest, since both sides share its threads.
    BackendSpec own_engine = lowered->backend;
    own_engine.precision.reset();
    const auto precise = std::ranges::find(targets, own_engine, &Target::backend);
    lower_one_end(*field_, units_, leader, precise != targets.end() ? *precise : leader, *lowered);
  }

  std::string why_none() const {
    const TrialCounts& counts = field_->meter().counts();
    if (counts.skipped > before_.skipped) return "the budget did not hold the search for a split";
    if (counts.failed > before_.failed)
      return "the backends failed on the cuts that were tried; --place shows why";
    return "by the profiles, every split loses more at its cuts than it gains";
  }

  Field* field_;
  Splitting* found_;
  CutGraph graph_;
  Pieces units_;
  TrialCounts before_;
};

}  // namespace

void find_splits(Field& field, Splitting& found) {
  const bool is_needed = !field.leader() || !field.request().exec_time_out.empty();
  if (const auto error = why_uncuttable(field.setup())) {
    if (!field.request().exec_time_out.empty()) throw error->with_context("--write-exec-time");
    found.why_no_split = error->message();
  } else if (is_needed || field.budget().affords(
                              field.time_to_confirm(field.placement_of(*field.leader())) / 2)) {
    Splitter(field, found).run();
  } else {
    ++field.meter().counts().skipped;
    found.why_no_split = "the budget did not hold the search for a split";
  }
}

}  // namespace nnlap
