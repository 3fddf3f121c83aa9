#include "host/report/terminal/tuning_report.h"

#include <set>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/accuracy_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"
#include "host/result/accuracy_figures.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostKeptShown = 6;
constexpr std::size_t kLongestName = 60;
constexpr std::size_t kAccuracyColumn = 4;

class TuningWriter {
 public:
  TuningWriter(Page& page, const Findings& findings, TuningRows rows)
      : page_(&page),
        findings_(&findings),
        tuning_(&*findings.tuning),
        results_(findings.results),
        rows_(rows) {}

  void write() {
    const Result& first = results_.front();
    page_->add(first.model.name, Tone::kStrong).add(", input " + describe_shapes(first.inputs));
    page_->line(describe_assumptions(first), Tone::kCaution);
    page_->line();
    write_table();
    if (findings_->winner) {
      write_choice(results_[*findings_->winner]);
    } else {
      page_->field("Chosen", "nothing: " + tuning_->why_no_winner, Tone::kCaution);
    }
    write_method();
    write_hardware(*page_, results_);
  }

 private:
  const VariantRecord& variant_of(std::size_t result) const {
    return tuning_->variants[tuning_->variant_of[result]];
  }

  bool is_on_front(std::size_t result) const {
    return std::ranges::count(tuning_->pareto_front, result) != 0;
  }

  std::string verdict_on(std::size_t i) const {
    if (i == findings_->winner) return "chosen";
    const std::optional<Accuracy>& accuracy = results_[i].accuracy;
    if (!accuracy || !accuracy->budget)
      return results_[i].has_wrong_outputs() ? "DIFFERS" : std::string(results_[i].check_status());
    if (accuracy->budget->status == BudgetStatus::kMissed) return "over budget";
    if (results_[i].has_wrong_outputs()) return "DIFFERS";
    return accuracy->budget->status == BudgetStatus::kMet ? "within budget" : "unsettled";
  }

  Page::Row row_for(std::size_t i) const {
    const Result& result = results_[i];
    const auto ratio = findings_->ratio(i, *tuning_->original);
    return {
        result.label,
        format_time(result.timing->summary.median),
        ratio ? fmt::format("{:.2f}×", ratio->ratio) : "",
        format_bytes(variant_of(i).bytes),
        result.accuracy ? share_text(result.accuracy->metric, result.accuracy->estimate.value) : "",
        verdict_on(i),
        is_on_front(i) ? "yes" : ""};
  }

  bool is_failed_mix(std::size_t i) const {
    return results_[i].has_wrong_outputs() &&
           (results_[i].backend.plan || !variant_of(i).kept_in_float.empty());
  }

  // Of one variant's candidates, only the fastest has a row unless more is known of another.
  void write_table() {
    Table table{{{"", "Median", "Speed-up", "Size", "", "Verdict", "Pareto"}}, "lrrrrll"};
    std::set<std::size_t> shown;
    for (const std::size_t i : findings_->ranking(tuning_->original.value_or(0))) {
      const Result& result = results_[i];
      const bool is_first = shown.insert(tuning_->variant_of[i]).second;
      const bool matters = !is_failed_mix(i) && (is_first || result.accuracy ||
                                                 i == tuning_->original || !findings_->winner);
      if (!result.timing || !tuning_->original) {
        table.add({result.label, describe_absence(result, table.rows)}, Tone::kFaint, i);
      } else if (matters || rows_ == TuningRows::kAll) {
        table.add(row_for(i), tone_of(*findings_, i), i);
      } else {
        ++left_out_;
      }
      if (result.accuracy) table.rows.front()[kAccuracyColumn] = words_for(result.accuracy->metric);
    }
    page_->table(std::move(table));
    page_->line();
  }

  void write_choice(const Result& chosen) {
    const VariantRecord& variant = variant_of(*findings_->winner);
    page_->field(
        "Chosen",
        fmt::format("{}, on {}", variant.recipe.empty() ? "keep the original" : variant.recipe,
                    describe(chosen.backend)),
        Tone::kGood);
    std::vector<std::string> kept;
    for (const std::string& name : variant.kept_in_float)
      kept.push_back(last_characters(name, kLongestName));
    if (!kept.empty()) page_->fields("In float", kept, kMostKeptShown);
    write_gain();
    // Against itself, the original has nothing to show.
    const std::optional<Accuracy>& accuracy = chosen.accuracy;
    if (accuracy &&
        (accuracy->original != chosen.label || accuracy->metric <= AccuracyMetric::kScore))
      write_accuracy(*page_, chosen);
    page_->field("Check", describe_check(chosen));
    if (tuning_->model.empty()) return;
    page_->field("Model", tuning_->model);
    page_->field("Plan", tuning_->plan);
    page_->terminal_field("Report", tuning_->report);
  }

  void write_gain() {
    if (const auto& confirmation = tuning_->confirmation) {
      page_->field("Gain",
                   fmt::format("{} as fast as the {}, in {}", describe(confirmation->inverted()),
                               results_[*tuning_->original].label,
                               count_of(confirmation->rounds, "fresh round")));
    }
    if (!tuning_->best_uniform) return;
    if (const auto lead = findings_->ratio(*findings_->winner, *tuning_->best_uniform)) {
      page_->field("", fmt::format("{} as fast as the best in one precision, {}", describe(*lead),
                                   results_[*tuning_->best_uniform].label));
    }
  }

  void write_method() {
    page_->field("Method",
                 fmt::format("{} of {}{}; {} in all", count_of(std::ssize(results_), "candidate"),
                             count_of(std::ssize(tuning_->variants), "variant"),
                             tuning_->resumed == 0
                                 ? ""
                                 : fmt::format(", {} of them screened earlier", tuning_->resumed),
                             format_time(tuning_->elapsed)));
    if (!tuning_->accuracy_budget.empty()) {
      page_->field("", fmt::format("{} to calibrate, and {} to judge",
                                   count_of(tuning_->calibration_samples, "sample"),
                                   count_of(tuning_->judged_samples, "other")));
      page_->field("", "the budget is " + tuning_->accuracy_budget);
    }
    if (left_out_ > 0)
      page_->field(
          "", fmt::format(
                  "the page and --json have {} more: slower backends, and mixes over the budget",
                  left_out_));
    if (tuning_->skipped > 0) {
      page_->field("",
                   fmt::format("the time budget left {} undone; tune again to go on, or raise "
                               "--budget",
                               count_of(tuning_->skipped, "step")),
                   Tone::kCaution);
    }
    if (tuning_->elapsed > tuning_->budget)
      page_->field("", "the budget was too short for the least that must be measured",
                   Tone::kCaution);
  }

  Page* page_;
  const Findings* findings_;
  const Tuning* tuning_;
  std::span<const Result> results_;
  TuningRows rows_;
  std::int64_t left_out_ = 0;
};

}  // namespace

void write_tuning(Page& page, const Findings& findings, TuningRows rows) {
  TuningWriter(page, findings, rows).write();
}

}  // namespace nnlap
