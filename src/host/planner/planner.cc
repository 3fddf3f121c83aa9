#include "host/planner/planner.h"

#include "core/base/interrupt.h"
#include "host/accuracy/budget.h"
#include "host/export/export.h"
#include "host/planner/exec_time.h"
#include "host/planner/finals.h"
#include "host/planner/screening.h"
#include "host/planner/settings.h"
#include "host/planner/splitting.h"

namespace nnlap {
namespace {

// Of the budget: at least this is for the accuracy of the choice, if that is asked for.
constexpr double kLeastShareToConfirm = 0.1;

class Planner {
 public:
  explicit Planner(const PlanRequest& request)
      : request_(&request),
        budget_(request.budget, *request.comparison.common.observer),
        comparison_(reporting_to_budget(request.comparison)),
        set_(comparison_, CandidateSet::Purpose::kPlan) {}

  Findings plan() {
    Planning planning{.goal = request_->goal, .budget = request_->budget};
    Findings findings;
    if (set_.models().front().setup) {
      findings = search(planning);
    } else {
      findings.results = set_.results(false);
    }
    planning.predicted.resize(findings.results.size());
    planning.elapsed = budget_.spent();
    findings.planning = std::move(planning);
    return findings;
  }

 private:
  ComparisonRequest reporting_to_budget(ComparisonRequest comparison) {
    comparison.common.observer = &budget_;
    return comparison;
  }

  Findings search(Planning& planning) {
    Field& field = field_.emplace(*request_, set_, budget_);
    Finals& finals = finals_.emplace(field);
    bool interrupted = false;
    try {
      screen_singles(field);
      reserve_the_end();
      find_splits(field, splitting_);
      if (field.find_leader()) planning.settings = tune_settings();
      finals.race();
      confirm_the_choice();
    } catch (const Interrupted&) {
      interrupted = true;
    }
    Outcome outcome = finals.choose();
    if (interrupted) outcome.winner.reset();
    if (outcome.winner) {
      note_lack_of_lower_precision(field[*outcome.winner]);
      if (!request_->export_folder.empty()) export_chosen(field[*outcome.winner]);
    }
    return report(outcome, interrupted, planning);
  }

  void reserve_the_end() {
    const std::optional<std::size_t> leader = field_->leader();
    const bool exports = leader && !request_->export_folder.empty();
    budget_.reserve(
        (comparison_.common.outputs.accuracy.is_asked() ? budget_.part(kLeastShareToConfirm) : 0) +
        (exports ? 2 * field_->expenses().of_opening(field_->placement_of(*leader)) : 0));
  }

  // The splits that have been checked keep their claim on the time.
  std::vector<SettingTrial> tune_settings() {
    Field& field = *field_;
    const double lead = *field.cost(*field.leader());
    Nanoseconds claimed = 0;
    for (const std::size_t index : field.by_cost()) {
      if (!field.is_single(index) && field.is_checked(index))
        claimed += field.time_to_confirm(field.placement_of(index));
    }
    std::vector<SettingTrial> trials = try_settings(field, claimed);
    const auto best = std::ranges::min_element(trials, {}, &SettingTrial::ratio);
    if (best != trials.end() && best->ratio < kSettingAhead)
      finals_->count_as_challenger(field.enter(field.whole_on(best->backend), best->ratio * lead));
    return trials;
  }

  // Whatever fails here is out, and the choice is made again.
  void confirm_the_choice() {
    while (field_->find_leader() || screen_singles(*field_)) {
      const std::size_t chosen = *finals_->choose().winner;
      const Standing before = (*field_)[chosen].verdicts.standing();
      const Nanoseconds time = std::max(budget_.left_until(1 - (kLeastShareToConfirm / 2)),
                                        budget_.part(kLeastShareToConfirm));
      if (field_->confirm_accuracy(chosen, time) && (*field_)[chosen].verdicts.standing() >= before)
        return;
    }
  }

  void note_lack_of_lower_precision(Measurement& chosen) {
    const auto is_lowered = [](const Measurement& each) {
      return !each.error && each.timing && lowers_precision(each);
    };
    if (!request_->may_lower_precision || std::ranges::any_of(set_.candidates(), is_lowered) ||
        (!comparison_.common.outputs.tolerance && !has_budget(comparison_.common.outputs)))
      return;
    const bool is_untried = std::ranges::any_of(field_->left_out(), [&](const auto& entry) {
      return !entry.second.empty() &&
             is_lower_precision((*field_)[entry.first].description.backend);
    });
    if (is_untried) return;
    chosen.notices.note(comparison_.backends.empty()
                            ? "no backend here offers a lower precision for this model; `nnlap "
                              "tune` can quantise it"
                            : "none of the named backends has a lower precision; name one, as in "
                              "-b openvino,precision=bf16");
  }

  // The plan is good whatever becomes of these files.
  void export_chosen(Measurement& chosen) const {
    try {
      export_plan(request_->export_folder, *chosen.setup, chosen.candidate->plan,
                  make_result(chosen, false));
    } catch (const std::exception&) {
      chosen.notices.warn(WarningCode::kDumpFailed,
                          "the export was not written: " + current_error().message(),
                          "mend that, and plan again; the costs are cached");
    }
  }

  // The results are those of the field that were timed or have failed.
  Findings report(const Outcome& outcome, bool interrupted, Planning& planning) {
    Field& field = *field_;
    Findings findings;
    std::map<std::size_t, std::size_t> places;
    for (std::size_t index = 0; index < field.size(); ++index) {
      ComparedCandidate& each = field[index];
      const auto left_out = field.left_out().find(index);
      const bool is_left_out = left_out != field.left_out().end();
      if (!each.timing && (is_left_out || !each.error) && (index > 0 || !interrupted)) {
        if (is_left_out && !left_out->second.empty())
          planning.left_out.push_back({each.description.label, left_out->second});
        continue;
      }
      places[index] = findings.results.size();
      each.notices.add(field.notices());
      findings.results.push_back(make_result(each, interrupted));
      planning.predicted.push_back(each.error ? std::nullopt : field.first_cost(index));
      if (const auto forecast = splitting_.forecasts.find(index);
          forecast != splitting_.forecasts.end())
        planning.forecasts[places[index]] = forecast->second;
    }
    const auto place_of = [&](std::optional<std::size_t> index) {
      return index ? std::optional(places.at(*index)) : std::nullopt;
    };
    for (Comparison pair : finals_->comparisons()) {
      if (field[pair.a].error || field[pair.b].error) continue;
      pair.a = places.at(pair.a);
      pair.b = places.at(pair.b);
      findings.comparisons.push_back(pair);
    }
    findings.winner = place_of(outcome.winner);
    planning.best_single = place_of(outcome.best_single);
    planning.best_split = place_of(outcome.best_split);
    planning.confirmation = outcome.confirmation;
    if (const auto& pair = outcome.rematch)
      planning.rematch = {places.at(pair->a), places.at(pair->b), pair->estimate};
    if (!outcome.best_split) planning.why_no_split = splitting_.why_no_split;
    planning.gain_bound = splitting_.gain_bound;
    planning.slow_spots = splitting_.slow_spots;
    planning.trials = field.meter().counts();
    return findings;
  }

  const PlanRequest* request_;
  Budget budget_;
  ComparisonRequest comparison_;
  CandidateSet set_;
  std::optional<Field> field_;
  std::optional<Finals> finals_;
  Splitting splitting_;
};

}  // namespace

Findings plan_model(const PlanRequest& request) {
  for (const BackendSpec& backend : request.comparison.backends) {
    if (request.may_lower_precision || !is_lower_precision(backend)) continue;
    throw usage_error("{} lowers the precision, {}", backend.text(), kOnlyUnderTolerance)
        .with_hint("as in --tolerance 0.01");
  }
  if (!request.exec_time_in.empty()) ExecTimes::read(request.exec_time_in);
  if (!request.exec_time_out.empty()) ExecTimes::read_earlier(request.exec_time_out);
  if (!request.export_folder.empty())
    in_context("--export", [&] {
      require_exportable(request.export_folder, request.comparison.models.front());
    });
  return Planner(request).plan();
}

}  // namespace nnlap
