#include "study/planning/planner.h"

#include "base/atomic_file.h"
#include "base/interrupt.h"
#include "study/contest/race.h"
#include "study/planning/costing.h"
#include "study/planning/export.h"

namespace nnlap {
namespace {

constexpr double kRaceShareOfRest = 0.6;
constexpr double kConfirmedBy = 0.95;

// One process can be lucky for its whole life, so these are run even past the budget.
constexpr std::int64_t kLeastHeatsToConfirm = 4;

bool lowers_precision(const Result& result) {
  const auto is_lower = [](const BackendSpec& backend) {
    return backend.precision.value_or(ElementType::kF32) != ElementType::kF32;
  };
  return is_lower(result.backend.spec) ||
         (result.backend.plan &&
          std::ranges::any_of(result.backend.plan->segments, is_lower, &SegmentRecord::backend));
}

// The usual check allows for the precision in use. This one is the user's own limit.
void hold_to_tolerance(Result& result, double tolerance) {
  if (result.error || !lowers_precision(result) || result.has_wrong_outputs()) return;
  double worst = result.check.outputs.empty() ? kUnsupported : 0;
  for (const OutputAgreement& output : result.check.outputs)
    worst = std::max(worst, output.closeness ? output.closeness->relative_error : kUnsupported);
  if (worst <= tolerance) return;
  result.check.status = Agreement::kDiffers;
  result.notices.warn(
      WarningCode::kDiffers,
      worst == kUnsupported
          ? "its outputs cannot be held to --tolerance, as there is nothing to compare them with"
          : fmt::format("its relative error is {:.2g}, beyond --tolerance {:g}", worst, tolerance),
      "it is not chosen; raise --tolerance if that error is acceptable");
}

class Planner {
 public:
  explicit Planner(const PlanRequest& request)
      : request_(&request),
        budget_(request.budget, request.contest.common.progress),
        contest_(reporting_to_budget(request.contest)),
        field_(contest_, Field::Purpose::kPlan) {
    planning_.goal = request.goal;
  }

  Findings plan() {
    bool interrupted = false;
    try {
      if (entrants().front().course->setup) race_the_best();
    } catch (const Interrupted&) {
      interrupted = true;
    }
    Findings findings{field_.results(interrupted),
                      race_ ? race_->comparisons() : std::vector<Comparison>()};
    planning_.predicted.resize(findings.results.size());
    if (!interrupted) choose(findings);
    if (findings.winner && !request_->export_folder.empty()) {
      const Entrant& chosen = entrants()[*findings.winner];
      export_plan(request_->export_folder, *chosen.setup().workload, chosen.plan, chosen.result);
    }
    planning_.elapsed = budget_.spent();
    findings.planning = std::move(planning_);
    return findings;
  }

 private:
  std::deque<Entrant>& entrants() { return field_.entrants(); }

  ContestRequest reporting_to_budget(ContestRequest contest) const {
    contest.common.progress = [this](std::string_view stage, std::optional<double>) {
      budget_.report(stage);
    };
    return contest;
  }

  void qualify(Entrant& entrant, int streams) {
    budget_.report("checking the outputs");
    if (request_->goal == Goal::kThroughput) entrant.result.way.streams = streams;
    entrant.attempt([&] { field_.qualify(entrant); });
    if (request_->tolerance) hold_to_tolerance(entrant.result, *request_->tolerance);
  }

  void qualify_singles() {
    const auto qualify_single = [&](Entrant& entrant) {
      qualify(entrant, streams_for(request_->goal, entrant.result.backend.spec.thread_count(),
                                   static_cast<int>(entrant.result.device.cpus.size())));
    };
    std::ranges::for_each(entrants(), qualify_single);
    if (!request_->tolerance || !contest_.backends.empty()) return;
    const std::size_t singles = entrants().size();
    for (std::size_t i = 0; i < singles; ++i) {
      if (entrants()[i].has_failed() || !entrants()[i].setup().behaviour.float_type) continue;
      for (const ElementType precision : {ElementType::kF16, ElementType::kBF16}) {
        BackendSpec backend = entrants()[i].result.backend.spec;
        backend.precision = precision;
        qualify_single(field_.enter_late({backend}));
        if (entrants().back().has_failed())
          entrants().pop_back();  // Most backends have no such precision.
      }
    }
  }

  void race_the_best() {
    qualify_singles();
    Notices notices;
    Costing costing = measure_costs(entrants(), *request_, budget_, notices);
    for (Entrant& entrant : entrants()) entrant.result.notices.add(notices);
    planning_.predicted = std::move(costing.predicted);
    planning_.why_no_split = costing.why_no_split;
    planning_.trials = costing.trials;
    for (const auto& [placement, forecast] : costing.finalists) {
      planning_.predicted.push_back(placement.predicted);
      planning_.forecasts[entrants().size()] = forecast;
      Entrant& entrant = field_.enter_late({.placement = placement});
      entrant.result.label = fmt::format("split, {}", name_of(placement.executor));
      qualify(entrant, placement.streams);
    }
    contest_.most_time = static_cast<Nanoseconds>(
        kRaceShareOfRest * static_cast<double>(budget_.left_until(kConfirmedBy)));
    race_.emplace(entrants(), contest_).run();
  }

  void choose(Findings& findings) {
    planning_.best_single = findings.fastest(
        [](const Result& result) { return !result.backend.plan && !result.has_wrong_outputs(); });
    planning_.best_split = findings.fastest(
        [](const Result& result) { return result.backend.plan && !result.has_wrong_outputs(); });
    findings.winner = planning_.best_single ? planning_.best_single : planning_.best_split;
    if (!planning_.best_single || !planning_.best_split) return;
    if (findings.ratio(*planning_.best_single, *planning_.best_split)
            .value_or(RatioEstimate{})
            .ratio >= 1)
      return;
    planning_.confirmation =
        race_again(entrants()[*planning_.best_single], entrants()[*planning_.best_split]);
    if (planning_.confirmation && planning_.confirmation->verdict() == Verdict::kFaster)
      findings.winner = planning_.best_split;
  }

  // The fastest of many is partly the luckiest, so its gain is taken from rounds that did not pick
  // it.
  std::optional<RatioEstimate> race_again(const Entrant& single, const Entrant& split) {
    std::deque<Entrant> pair;
    for (const Entrant* entrant : {&single, &split}) {
      Entrant& again =
          pair.emplace_back(entrant->course, entrant->result, entrant->contender, entrant->plan);
      again.lane.emplace(again.setup(), again.plan, again.course->model.request(), again.result);
    }
    contest_.most_time = budget_.left_until(kConfirmedBy);
    contest_.least_heats = kLeastHeatsToConfirm;
    Race race(pair, contest_);
    race.run();
    const std::vector<Comparison> comparisons = race.comparisons();
    return comparisons.empty() ? std::nullopt : std::optional(comparisons.front().estimate);
  }

  const PlanRequest* request_;
  Budget budget_;
  ContestRequest contest_;
  Field field_;
  std::optional<Race> race_;
  Planning planning_;
};

}  // namespace

Findings plan_study(const PlanRequest& request) {
  for (const BackendSpec& backend : request.contest.backends) {
    if (request.tolerance || backend.precision.value_or(ElementType::kF32) == ElementType::kF32)
      continue;
    throw usage_error("{} lowers the precision, which a plan does only under --tolerance",
                      backend.text())
        .with_hint("as in --tolerance 0.01");
  }
  if (!request.exec_time_out.empty()) require_writable(request.exec_time_out);
  if (!request.export_folder.empty())
    in_context("--export", [&] { require_exportable(request.export_folder); });
  return Planner(request).plan();
}

}  // namespace nnlap
