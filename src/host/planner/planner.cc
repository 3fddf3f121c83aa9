#include "host/planner/planner.h"

#include "core/base/interrupt.h"
#include "host/candidates/output_checks.h"
#include "host/candidates/race.h"
#include "host/planner/costing.h"
#include "host/planner/export.h"

namespace nnlap {
namespace {

constexpr double kRaceShareOfRest = 0.6;
constexpr double kConfirmedBy = 0.95;

// Of the budget: for the accuracy of the candidates that need it to pass, and at least for that of
// the choice.
constexpr double kShareToScreen = 0.15;
constexpr double kLeastShareToConfirm = 0.1;

// One process can be lucky for its whole life, so this many replicates run even past the budget.
constexpr std::int64_t kLeastReplicatesToConfirm = 4;

constexpr std::string_view kOnlyUnderTolerance =
    "which a plan does only under --tolerance, --max-drop or --min-cosine";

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

class Planner {
 public:
  explicit Planner(const PlanRequest& request)
      : request_(&request),
        budget_(request.budget, *request.comparison.common.observer),
        comparison_(reporting_to_budget(request.comparison)),
        set_(comparison_, CandidateSet::Purpose::kPlan),
        checks_(set_) {
    planning_.goal = request.goal;
    planning_.budget = request.budget;
    checks_.screen_accuracy_for(budget_.part(kShareToScreen));
  }

  Findings plan() {
    std::optional<std::size_t> chosen;
    bool interrupted = false;
    try {
      if (set_.models().front().setup) race_the_best();
      chosen = choose_within_budget();
    } catch (const Interrupted&) {
      interrupted = true;
    }
    if (chosen && !request_->export_folder.empty()) export_chosen(candidates()[*chosen]);
    Findings findings = standings(interrupted);
    findings.winner = chosen;
    planning_.predicted.resize(findings.results.size());
    planning_.elapsed = budget_.spent();
    findings.planning = std::move(planning_);
    return findings;
  }

 private:
  std::deque<ComparedCandidate>& candidates() { return set_.candidates(); }

  ComparisonRequest reporting_to_budget(ComparisonRequest comparison) {
    comparison.common.observer = &budget_;
    return comparison;
  }

  void qualify(ComparedCandidate& candidate, int streams) {
    budget_.report("checking the outputs");
    if (request_->goal == Goal::kThroughput) candidate.description.scenario.streams = streams;
    // A drawing has had the plan made already.
    if (candidate.candidate) candidate.adopt_plan(candidate.candidate->plan, budget_);
    checks_.qualify(candidate);
    if (!candidate.error && !request_->may_lower_precision && lowers_precision(candidate))
      candidate.fail(engine_error("it lowers the precision, {}", kOnlyUnderTolerance));
    refuse_unchecked_lowering(candidate);
  }

  void qualify_singles() {
    const auto qualify_single = [&](ComparedCandidate& single) {
      qualify(single, streams_for(request_->goal, single.description.placement(),
                                  single.description.device.clusters));
    };
    std::ranges::for_each(candidates(), qualify_single);
    if (!request_->may_lower_precision || !comparison_.backends.empty()) return;
    const std::size_t singles = candidates().size();
    for (std::size_t i = 0; i < singles; ++i) {
      if (candidates()[i].error || !candidates()[i].setup->behaviour.float_type) continue;
      for (const ElementType precision : {ElementType::kF16, ElementType::kBF16}) {
        BackendSpec backend = candidates()[i].description.backend;
        backend.precision = precision;
        qualify_single(set_.add_late({backend}));
        if (candidates().back().error) candidates().pop_back();  // Most have no such precision.
      }
    }
  }

  void race_the_best() {
    qualify_singles();
    Notices notices;
    Costing costing = measure_costs(candidates(), *request_, budget_, notices);
    for (Measurement& single : candidates()) single.notices.add(notices);
    planning_.predicted = std::move(costing.predicted);
    planning_.why_no_split = costing.why_no_split;
    planning_.trials = costing.trials;
    for (const auto& [placement, forecast] : costing.proposals) {
      if (!request_->side_by_side && placement.executor == Executor::kParallel) continue;
      planning_.predicted.push_back(placement.predicted);
      if (forecast) planning_.forecasts[candidates().size()] = *forecast;
      ComparedCandidate& split = set_.add_late({.placement = placement});
      split.description.label = fmt::format("split, {}", name_of(placement.executor));
      qualify(split, placement.streams);
    }
    const auto most_time = static_cast<Nanoseconds>(
        kRaceShareOfRest * static_cast<double>(budget_.left_until(kConfirmedBy)));
    race(set_.measurements(), comparison_.common, {.most_time = most_time},
         std::bind_front(&OutputChecks::recheck, &checks_), comparisons_);
  }

  Findings standings(bool interrupted = false) const {
    Findings findings{set_.results(interrupted), comparisons_};
    std::erase_if(findings.comparisons, [&](const Comparison& pair) {
      return findings.results[pair.a].error || findings.results[pair.b].error;
    });
    return findings;
  }

  std::optional<std::size_t> choose_within_budget() {
    while (true) {
      const std::optional<std::size_t> chosen = choose();
      if (!chosen) return chosen;
      ComparedCandidate& choice = candidates()[*chosen];
      const Standing before = choice.verdicts.standing();
      checks_.confirm_accuracy(choice,
                               std::max(budget_.left_until(1), budget_.part(kLeastShareToConfirm)));
      refuse_unchecked_lowering(choice);
      if (!choice.error && choice.verdicts.standing() >= before) return chosen;
      planning_.confirmation.reset();
      planning_.rematch.reset();
    }
  }

  // Whoever fails in a second race is out, and the choice is made again.
  std::optional<std::size_t> choose() {
    const Findings findings = standings();
    const auto is_single = [](const Result& result) { return !result.backend.plan; };
    const auto standing = [&](std::size_t index) { return findings.results[index].standing(); };
    std::optional<std::size_t>& single = planning_.best_single = findings.best(is_single);
    auto split = planning_.best_split = findings.best(std::not_fn(is_single));
    if (!single || (split && standing(*split) > standing(*single))) return split;
    if (split && standing(*split) < standing(*single)) split.reset();

    if (split && findings.ratio(*single, *split).value_or(RatioEstimate{}).ratio < 1) {
      planning_.confirmation = race_again(*single, *split);
      if (!planning_.confirmation) return choose();
      return planning_.confirmation->verdict() == Verdict::kFaster ? split : single;
    }
    const auto rival = findings.fastest([&](const Result& result) {
      return is_single(result) && result.standing() == standing(*single) &&
             &result != &findings.results[*single];
    });
    if (!rival ||
        findings.ratio(*single, *rival).value_or(RatioEstimate{}).verdict() != Verdict::kUndecided)
      return single;
    const auto rematch = race_again(*single, *rival);
    if (!rematch) return choose();
    planning_.rematch = {*single, *rival, *rematch};
    if (rematch->ratio < 1) single = rival;
    return single;
  }

  // The fastest of many is partly the luckiest, so a close call is settled by rounds that did not
  // pick it. Nothing if either fails.
  std::optional<RatioEstimate> race_again(std::size_t first, std::size_t second) {
    Measurement a = candidates()[first];
    Measurement b = candidates()[second];
    std::vector<Comparison> comparisons;
    race(std::array{&a, &b}, comparison_.common,
         {.most_time = budget_.left_until(kConfirmedBy),
          .least_replicates = kLeastReplicatesToConfirm},
         {}, comparisons);
    candidates()[first].error = a.error;
    candidates()[second].error = b.error;
    return comparisons.empty() ? std::nullopt : std::optional(comparisons.front().estimate);
  }

  // The plan is good whatever becomes of these files.
  void export_chosen(Measurement& chosen) const {
    try {
      export_plan(request_->export_folder, *chosen.setup->workload, chosen.candidate->plan,
                  make_result(chosen, false));
    } catch (const std::exception&) {
      chosen.notices.warn(WarningCode::kDumpFailed,
                          "the export was not written: " + current_error().message(),
                          "mend that, and plan again; the costs are cached");
    }
  }

  const PlanRequest* request_;
  Budget budget_;
  ComparisonRequest comparison_;
  CandidateSet set_;
  OutputChecks checks_;
  std::vector<Comparison> comparisons_;
  Planning planning_;
};

}  // namespace

Findings plan_model(const PlanRequest& request) {
  for (const BackendSpec& backend : request.comparison.backends) {
    if (request.may_lower_precision || !is_lower_precision(backend)) continue;
    throw usage_error("{} lowers the precision, {}", backend.text(), kOnlyUnderTolerance)
        .with_hint("as in --tolerance 0.01");
  }
  if (!request.exec_time_out.empty()) ExecTimes::read_earlier(request.exec_time_out);
  if (!request.export_folder.empty())
    in_context("--export", [&] {
      require_exportable(request.export_folder, request.comparison.models.front());
    });
  return Planner(request).plan();
}

}  // namespace nnlap
