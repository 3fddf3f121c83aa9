#include "host/report/terminal/planning_report.h"

#include <numeric>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/accuracy_report.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr double kNotableMiss = 0.1;

double measured_time(const Timing& timing) {
  return timing.throughput ? kSecond / timing.throughput->per_second : timing.summary.median;
}

class PlanningWriter {
 public:
  PlanningWriter(Page& page, const Findings& findings, std::size_t base)
      : page_(&page),
        findings_(&findings),
        planning_(&*findings.planning),
        results_(findings.results),
        base_(base) {}

  void write(const std::string& saved_to) {
    const Result& base = results_[base_];
    flag_wrong_outputs(*page_, results_)
        .add(base.model.path, Tone::kStrong)
        .add(", input " + describe_shapes(base.inputs))
        .add(fmt::format(", planned for {}", name_of(planning_->goal)));
    page_->line(describe_assumptions(base), Tone::kCaution);
    page_->line();
    write_table();
    if (findings_->winner) {
      write_choice();
      write_reason();
      page_->field("Plan", saved_to.empty() ? "not saved; -o FILE saves it" : saved_to);
    } else {
      page_->field("Chosen", "nothing", Tone::kBad);
    }
    write_method();
    if (findings_->winner) write_segments(*page_, base);
  }

 private:
  void write_table() {
    const bool streams = planning_->goal == Goal::kThroughput;
    std::vector<Page::Row> rows{{"", planning_->why_no_split.empty() ? "Segments" : "",
                                 streams ? "Streams" : "", "Predicted", "Measured",
                                 streams ? "A second" : "", "Time ratio", "Verdict", "Precision"}};
    for (const std::size_t i : findings_->ranking(base_)) {
      const Result& result = results_[i];
      if (!result.timing) {
        rows.push_back({result.label, describe_absence(result, rows)});
        continue;
      }
      const auto estimate = findings_->ratio(base_, i);
      std::string verdict = estimate ? in_words(*estimate) : "";
      if (i == findings_->winner) verdict = "chosen";
      rows.push_back(
          {result.label,
           result.backend.plan ? std::to_string(result.backend.plan->segments.size()) : "",
           streams ? std::to_string(result.scenario.streams.value_or(1)) : "",
           planning_->predicted[i] ? format_time(*planning_->predicted[i]) : "",
           format_time(measured_time(*result.timing)),
           streams ? format_number(kSecond / measured_time(*result.timing)) : "",
           estimate ? describe(*estimate) : "", with_standing(verdict, *findings_, base_, i),
           result.backend.precision});
    }
    page_->table(rows, "lrrrrrrll");
    page_->line();
    write_accuracy_table(*page_, results_, findings_->ranking(base_));
  }

  void write_choice() {
    const Result& chosen = results_[base_];
    const std::string streams =
        chosen.scenario.streams ? " in " + count_of(*chosen.scenario.streams, "stream") : "";
    if (!chosen.backend.plan) {
      page_->field("Chosen",
                   fmt::format("do not split: run it whole on {}{}", chosen.label, streams),
                   Tone::kGood);
      if (const auto& rematch = planning_->rematch) {
        const bool held = rematch->a == base_;
        page_->field(
            "", fmt::format("in fresh rounds, {} took {} of its time",
                            results_[held ? rematch->b : rematch->a].label,
                            describe(held ? rematch->estimate : rematch->estimate.inverted())));
      }
      return;
    }
    page_->field("Chosen", describe(chosen.backend) + streams, Tone::kGood);
    if (!planning_->confirmation) return;
    page_->field("Gain", fmt::format("{} as fast as the best single backend, {}, in {}",
                                     describe(planning_->confirmation->inverted()),
                                     results_[*planning_->best_single].label,
                                     count_of(planning_->confirmation->rounds, "fresh round")));
  }

  void write_reason() {
    if (!planning_->best_single) {
      page_->field("Why", "no single backend runs the whole model correctly");
    } else if (!planning_->best_split) {
      page_->field("Why", planning_->why_no_split.empty() ? "no split ran correctly"
                                                          : planning_->why_no_split);
    } else if (const Standing standing = results_[*planning_->best_split].standing();
               standing != results_[*planning_->best_single].standing()) {
      page_->field("Why", standing == Standing::kPassed
                              ? "no single backend passed the check, and the split did"
                              : "no split passed the check");
    } else if (findings_->winner == planning_->best_split) {
      page_->field("Why", describe_forecast());
    } else {
      const std::string split(
          name_of(results_[*planning_->best_split].backend.plan->placement.executor));
      const auto estimate = planning_->confirmation
                                ? planning_->confirmation
                                : findings_->ratio(base_, *planning_->best_split);
      page_->field(
          "Why",
          fmt::format("the best split ({}) took {} of its time{}", split,
                      estimate ? describe(*estimate) : "an unknown share",
                      planning_->confirmation ? " in fresh rounds, which is no clear gain" : ""));
      page_->field("", describe_forecast());
    }
  }

  std::string describe_forecast() const {
    const Forecast& forecast = planning_->forecasts.at(*planning_->best_split);
    const std::int64_t cuts =
        std::ssize(results_[*planning_->best_split].backend.plan->segments) - 1;
    std::string text = fmt::format("by the measured costs, the split's operators take {}",
                                   format_time(forecast.work));
    if (const auto whole = planning_->predicted[*planning_->best_single];
        whole && planning_->goal == Goal::kLatency)
      text += fmt::format(" (the whole model {})", format_time(*whole));
    text += fmt::format("; {} {} {}", count_of(cuts, "cut"), cuts == 1 ? "adds" : "add",
                        format_time(forecast.cuts));
    if (results_[*planning_->best_split].backend.plan->placement.executor != Executor::kParallel)
      return text;
    return text + fmt::format("; running side by side {} {}",
                              forecast.overlap < 0 ? "adds" : "saves",
                              format_time(std::abs(forecast.overlap)));
  }

  // The single backends' own times have no model in them, so they show the machine's part in a
  // miss.
  void write_misses() {
    const auto miss = [&](std::optional<std::size_t> i) {
      return i && planning_->predicted[*i]
                 ? measured_time(*results_[*i].timing) / *planning_->predicted[*i]
                 : 1;
    };
    const double machine = miss(planning_->best_single);
    if (std::abs(machine - 1) > kNotableMiss) {
      page_->field("",
                   fmt::format("the best single backend took {:.2f}× its earlier time, so the "
                               "machine's speed varies; go by the ratios",
                               machine),
                   Tone::kCaution);
    }
    if (!planning_->best_single || !planning_->best_split) return;
    const auto ratio = findings_->ratio(*planning_->best_single, *planning_->best_split);
    const auto single = planning_->predicted[*planning_->best_single];
    const auto split = planning_->predicted[*planning_->best_split];
    if (ratio && single && split &&
        std::abs((ratio->ratio / (*split / *single)) - 1) > kNotableMiss)
      page_->field("",
                   fmt::format("the forecast missed: it gave the best split {:.2f}× that backend's "
                               "time, and the race {:.2f}×",
                               *split / *single, ratio->ratio),
                   Tone::kCaution);
  }

  void write_method() {
    const auto& [measured, cached, skipped, failed, disturbed] = planning_->trials;
    page_->field("Method",
                 fmt::format("{} timed for their costs{}, then a race; {} in all",
                             count_of(measured, "placement"),
                             cached == 0 ? "" : fmt::format(" and {} taken from the cache", cached),
                             format_time(planning_->elapsed)));
    if (failed > 0) page_->field("", fmt::format("{} more failed to run", failed), Tone::kCaution);
    if (disturbed > 0)
      page_->field(
          "",
          fmt::format("{} timed while the device was throttled or disturbed: used, but not cached",
                      count_of(disturbed, "placement")),
          Tone::kCaution);
    if (planning_->elapsed > planning_->budget)
      page_->field("", "the budget was too short for the checks and the least rounds of a race",
                   Tone::kCaution);
    if (skipped > 0)
      page_->field("",
                   fmt::format("the budget left {} untimed; plan again to go on, or raise --budget",
                               skipped),
                   Tone::kCaution);
    write_misses();
    page_->field("Check", describe_check(results_[base_]));
    write_hardware(*page_, results_);
  }

  Page* page_;
  const Findings* findings_;
  const Planning* planning_;
  std::span<const Result> results_;
  std::size_t base_;  // The ratios are to this one.
};

}  // namespace

void write_planning(Page& page, const Findings& findings, const std::string& saved_to) {
  const auto base =
      findings.winner ? findings.winner : findings.fastest([](const Result&) { return true; });
  if (base) PlanningWriter(page, findings, *base).write(saved_to);
}

}  // namespace nnlap
