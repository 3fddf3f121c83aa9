#include "host/report/terminal/planning_report.h"

#include <numeric>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/accuracy_report.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

constexpr double kNotableMiss = 0.1;

// One that was dropped after a few rounds has a wide interval, however far behind it is.
constexpr double kFarBehind = 1.4;

// A fit or a profile does not resolve less than a hundredth of the whole.
std::string describe_part(double part, double whole) {
  return part < whole / 100 ? "next to nothing" : format_time(part);
}

std::string describe_spot(const SlowSpot& spot) {
  constexpr std::size_t kLongestList = 24;
  const bool is_one = !contains(spot.operators, ",") && !contains(spot.operators, "-");
  std::string text = spot.type.empty() ? "light work" : spot.type;
  if (spot.operators.size() <= kLongestList)
    text += fmt::format(" in operator{} {}", is_one ? "" : "s", spot.operators);
  text += fmt::format(": {} on {}, {:.0f}% of its time", format_time(spot.time), spot.backend,
                      100 * spot.share);
  if (!spot.faster_time) return text;
  return text + fmt::format("; {} on {}", describe_part(*spot.faster_time, spot.time),
                            spot.faster_backend);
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
      write_bound();
      write_slow_spots();
      write_settings();
      page_->terminal_field("Plan", saved_to.empty() ? "not saved; -o FILE saves it" : saved_to);
    } else {
      page_->field("Chosen", "nothing", Tone::kBad);
      if (base.status == Status::kInterrupted && planning_->best_single)
        page_->field("So far",
                     results_[*planning_->best_single].label + " is the best single backend");
    }
    write_method();
    if (findings_->winner) write_segments(*page_, base);
  }

 private:
  void write_table() {
    const bool streams = planning_->goal == Goal::kThroughput;
    Table table{{{"", "Segments", "Streams", "Predicted", "Measured", "A second", "Time ratio",
                  "Verdict", "Precision"}},
                "lrrrrrrll"};
    for (const std::size_t i : findings_->ranking(base_)) {
      const Result& result = results_[i];
      if (!result.timing) {
        table.add({result.label, describe_absence(result, table.rows)}, tone_of(result), i);
        continue;
      }
      const auto estimate = findings_->ratio(base_, i);
      std::string verdict = estimate ? in_words(*estimate) : "";
      if (result.timing->stop_reason == StopReason::kDropped && estimate &&
          estimate->ratio > kFarBehind)
        verdict = "slower";
      if (i == findings_->winner) verdict = "chosen";
      table.add({result.label,
                 result.backend.plan ? std::to_string(result.backend.plan->segments.size()) : "",
                 streams ? std::to_string(result.scenario.streams.value_or(1)) : "",
                 planning_->predicted[i] ? format_time(*planning_->predicted[i]) : "",
                 format_time(result.timing->cost()),
                 streams ? format_number(kSecond / result.timing->cost()) : "",
                 estimate ? describe(*estimate) : "", with_standing(verdict, *findings_, base_, i),
                 result.backend.precision},
                tone_of(*findings_, i), i);
    }
    page_->table(std::move(table));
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
    const std::optional<std::size_t> split = planning_->best_split;
    if (!planning_->best_single) {
      page_->field("Why", "no single backend runs the whole model correctly");
    } else if (!split) {
      page_->field("Why", planning_->why_no_split.empty() ? "no split ran correctly"
                                                          : planning_->why_no_split);
    } else if (findings_->winner != split) {
      page_->field("Why", describe_loss(*split));
    } else if (results_[*split].standing() > results_[*planning_->best_single].standing()) {
      page_->field("Why", "no single backend passed the check, and the split did");
    } else if (planning_->forecasts.contains(*split)) {
      page_->field("Why", describe_forecast(*split));
    }
  }

  void write_bound() {
    const std::optional<double> bound = planning_->gain_bound;
    if (!bound) return;
    page_->field("Bound", fmt::format("by the profiles, no split can be more than {:.2f}× as fast "
                                      "as the best single backend, cuts aside",
                                      *bound));
    if (findings_->planned_speedup().value_or(1) > *bound)
      page_->field("", "the race found more, so they understate it", Tone::kCaution);
  }

  std::string describe_loss(std::size_t split) const {
    const auto estimate =
        planning_->confirmation ? planning_->confirmation : findings_->ratio(base_, split);
    if (estimate && estimate->verdict() == Verdict::kFaster &&
        results_[split].standing() < results_[base_].standing())
      return "the best split is faster, but has not passed the check";
    return fmt::format("the best split ({}) took {} of its time{}",
                       name_of(results_[split].backend.plan->placement.executor),
                       estimate ? describe(*estimate) : "an unknown share",
                       planning_->confirmation ? " in fresh rounds, which is no clear gain" : "");
  }

  std::string describe_forecast(std::size_t split) const {
    const Forecast& forecast = planning_->forecasts.at(split);
    const PlanRecord& plan = *results_[split].backend.plan;
    std::string text = fmt::format("by the measured costs, the split's operators take {}",
                                   format_time(forecast.work));
    if (const auto whole = planning_->predicted[*planning_->best_single];
        whole && planning_->goal == Goal::kLatency)
      text += fmt::format(" (the whole model {})", format_time(*whole));
    const std::int64_t cuts = std::ssize(plan.segments) - 1;
    text += fmt::format("; {} {} {}", count_of(cuts, "cut"), cuts == 1 ? "adds" : "add",
                        describe_part(forecast.cuts, forecast.work));
    if (!has_lanes(plan.placement.executor)) return text;
    return text + fmt::format("; running side by side {} {}",
                              forecast.overlap < 0 ? "adds" : "saves",
                              describe_part(std::abs(forecast.overlap), forecast.work));
  }

  void write_slow_spots() {
    const char* label = "Slow";
    for (const SlowSpot& spot : planning_->slow_spots) {
      page_->field(std::exchange(label, ""), describe_spot(spot));
      if (spot.end == ModelEnd::kNeither) continue;
      page_->field("", fmt::format("  this is {}, which could leave the model for your own code",
                                   name_of(spot.end)));
    }
  }

  void write_settings() {
    if (planning_->settings.empty()) return;
    const SettingTrial& best =
        *std::ranges::min_element(planning_->settings, {}, &SettingTrial::ratio);
    const bool is_chosen =
        planning_->best_single && best.backend == results_[*planning_->best_single].backend.spec;
    page_->field("Settings",
                 fmt::format("{} tried; {}", planning_->settings.size(),
                             is_chosen ? best.backend.text() + " gained" : "none gained clearly"));
  }

  // The single backends' own times have no model in them, so they show the machine's part in a
  // miss.
  void write_misses() {
    const auto miss = [&](std::optional<std::size_t> i) {
      return i && planning_->predicted[*i] ? results_[*i].timing->cost() / *planning_->predicted[*i]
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

  void write_left_out() {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const auto& [label, reason] : planning_->left_out) by_reason[reason].push_back(label);
    for (const auto& [reason, labels] : by_reason)
      page_->field("", fmt::format("not timed, since {}: {}", reason, join(labels, "; ")));
  }

  void write_method() {
    const auto& [measured, cached, skipped, failed, disturbed] = planning_->trials;
    page_->field(
        "Method",
        fmt::format("{} measured{}, among profiles, splits and settings; {} in all", measured,
                    cached == 0 ? "" : fmt::format(" and {} taken from the cache", cached),
                    format_time(planning_->elapsed)));
    if (failed > 0) page_->field("", fmt::format("{} more failed to run", failed), Tone::kCaution);
    if (disturbed > 0)
      page_->field(
          "",
          fmt::format("{} timed while the device was throttled or disturbed: used, but not cached",
                      disturbed),
          Tone::kCaution);
    if (planning_->elapsed > planning_->budget + (planning_->budget / 20) && planning_->budget > 0)
      page_->field("", "what could not be left out took longer than the budget", Tone::kCaution);
    if (skipped > 0)
      page_->field("",
                   fmt::format("the budget left {} untimed; plan again to go on, or raise --budget",
                               skipped),
                   Tone::kCaution);
    write_left_out();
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
