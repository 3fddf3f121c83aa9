#include "host/report/terminal/compare_report.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "host/report/terminal/accelerator_report.h"
#include "host/report/terminal/accuracy_report.h"
#include "host/report/terminal/headline.h"
#include "host/report/terminal/plan_report.h"
#include "host/report/terminal/scenario_report.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/report/text/units.h"

namespace nnlap {
namespace {

// The worst of each figure over the outputs, and the first output's that may be scores.
struct Nearness {
  std::string error;
  std::string cosine;
  std::string top;
};

Nearness nearness_of(const Check& check) {
  if (check.is_reference) return {"reference"};
  Nearness nearness;
  const OutputAgreement* furthest = nullptr;
  double cosine = 1;
  for (const OutputAgreement& output : check.outputs) {
    // Another output's small error would belie the verdict.
    if (!output.closeness && output.status == Agreement::kDiffers) return {"differs"};
    if (!output.closeness) continue;
    cosine = std::min(cosine, output.closeness->cosine);
    if (furthest == nullptr || output.closeness->max_error > furthest->closeness->max_error)
      furthest = &output;
    if (output.top && nearness.top.empty())
      nearness.top = fmt::format("{:.0f}/{:.0f}%", 100 * output.top->first, 100 * output.top->five);
  }
  if (furthest == nullptr) return {std::string(name_of(check.status))};
  const double error = furthest->closeness->max_error;
  nearness.error = furthest->in_steps ? format_steps(error) : fmt::format("{:.2g}", error);
  nearness.cosine = fmt::format("{:.4f}", cosine);
  return nearness;
}

class ComparisonWriter {
 public:
  ComparisonWriter(Page& page, const Findings& findings, std::size_t first_timed)
      : page_(&page),
        findings_(&findings),
        results_(findings.results),
        first_(&results_[first_timed]),
        base_(findings.gate ? first_timed : findings.winner.value_or(first_timed)),
        ranking_(findings.ranking(base_)) {}

  void write() {
    write_title();
    Table table{{{"", "Median", scenario_heading(), "Time ratio", "Verdict", "Start-up", "Memory",
                  "Size", "CPU time", "Precision", "Max error", "Cosine", "Top 1/5"}},
                "lrrrlrrrrlrrr"};
    for (const std::size_t i : ranking_)
      table.add(row_of(i, table.rows), tone_of(*findings_, i), i);
    page_->table(std::move(table));
    page_->line();
    write_accuracy_table(*page_, results_, ranking_);
    write_conclusion();
    if (findings_->gate) write_gate(*findings_->gate);
    write_method();
    for (const std::size_t i : ranking_) write_details(results_[i]);
  }

 private:
  bool all_share(const auto& property) const {
    return std::ranges::all_of(results_, [&](const Result& result) {
      return !result.timing || property(result) == property(*first_);
    });
  }

  void write_title() {
    const bool one_model = all_share([](const Result& result) { return result.model.path; });
    const bool one_backend = all_share([](const Result& result) { return result.backend.spec; });
    flag_wrong_outputs(*page_, results_)
        .add(one_model ? first_->model.path : "Models", Tone::kStrong);
    if (one_backend && !one_model && !first_->backend.plan)
      page_->add(" on ").add(first_->backend.spec.text(), Tone::kStrong);
    if (all_share([](const Result& result) { return describe_shapes(result.inputs); }) &&
        !first_->inputs.empty()) {
      page_->add(", input " + describe_shapes(first_->inputs));
    }
    if (!first_->scenario.is_plain())
      page_->add(", ").add(describe(first_->scenario), Tone::kStrong);
    // Of several models, the work of only some may depend on the data.
    const auto dependent = std::ranges::find_if(results_, [](const Result& result) {
      return result.timing && result.notices.has(WarningCode::kDataDependent);
    });
    page_->line(describe_assumptions(dependent != results_.end() ? *dependent : *first_),
                Tone::kCaution);
    page_->line();
  }

  std::string scenario_heading() const {
    if (first_->scenario.streams) return "A second";
    return first_->scenario.rate ? "Missed" : "";
  }

  static std::string scenario_figure(const Timing& timing) {
    if (timing.throughput) return format_number(timing.throughput->per_second);
    return timing.deadlines ? fmt::format("{}/{}", timing.deadlines->missed,
                                          timing.summary.n + std::ssize(timing.set_aside))
                            : "";
  }

  std::string verdict_of(std::size_t i) const {
    const Result& result = results_[i];
    const auto estimate = findings_->ratio(base_, i);
    std::string verdict = estimate ? in_words(*estimate) : "";
    if (i == base_) verdict = findings_->gate || !findings_->winner ? "baseline" : "fastest";
    verdict = with_standing(verdict, *findings_, base_, i);
    if (findings_->median_ratio(base_, i)) verdict += ", by the mean";
    if (result.timing->stop_reason == StopReason::kDropped) verdict += ", dropped";
    if (result.notices.has(WarningCode::kSoftwareAdapter)) verdict += ", SOFTWARE";
    return verdict;
  }

  std::string size_of(const Result& result) const {
    if (result.model.bytes == 0 || all_share([](const Result& each) { return each.model.bytes; }))
      return "";
    return format_bytes(result.model.bytes);
  }

  Page::Row row_of(std::size_t i, std::span<const Page::Row> above) const {
    const Result& result = results_[i];
    if (!result.timing) return {result.label, describe_absence(result, above)};
    const auto estimate = findings_->ratio(base_, i);
    const auto memory = result.final_memory();
    const Nearness nearness = nearness_of(result.check);
    return {result.label,
            format_time(result.timing->summary.median),
            scenario_figure(*result.timing),
            estimate ? describe(*estimate) : "",
            verdict_of(i),
            format_time(result.start_up_time()),
            memory ? format_kilobytes(static_cast<double>(memory->peak_rss_kb)) : "",
            size_of(result),
            format_time(result.timing->cpu_time),
            result.backend.precision,
            nearness.error,
            nearness.cosine,
            nearness.top};
  }

  void write_conclusion() {
    if (!findings_->winner) {
      page_->field("Fastest", "none is named, since no outputs were right", Tone::kBad);
      return;
    }
    const std::size_t winner = *findings_->winner;
    const std::vector<std::size_t> level = close_rivals(*findings_);
    page_->field(
        "Fastest",
        results_[winner].label +
            (level.empty() ? "" : ", but not clearly ahead of " + list_labels(*findings_, level)),
        level.empty() ? Tone::kGood : Tone::kCaution);
    if (const Result& quickest = results_[ranking_.front()];
        quickest.standing() < results_[winner].standing()) {
      page_->field("",
                   fmt::format("{} took less time, but its outputs {}", quickest.label,
                               quickest.has_wrong_outputs() ? "differ" : "are unchecked"),
                   Tone::kCaution);
    }
  }

  void write_gate(const Gate& gate) {
    const std::string limit =
        fmt::format("over {:g}% slower than {}", gate.percent, results_.front().label);
    if (gate.failed()) {
      std::vector<std::string> causes;
      for (const std::size_t i : gate.wrong)
        causes.push_back("the outputs of " + results_[i].label + " are wrong");
      for (const std::size_t i : gate.too_slow)
        causes.push_back(results_[i].label + " is " + limit);
      page_->field("Gate", "FAILED: " + join(causes, "; "), Tone::kBad);
    } else if (!std::ranges::all_of(
                   results_, [](const Result& result) { return result.status == Status::kOk; })) {
      page_->field("Gate", "not decided, since not all were measured", Tone::kBad);
    } else {
      page_->field("Gate", (gate.in_doubt.empty() ? "none is " : "none was shown to be ") + limit,
                   gate.in_doubt.empty() ? Tone::kGood : Tone::kCaution);
    }
  }

  static bool misses_samples(const Result& result) {
    return result.timing && !result.timing->sequence &&
           result.samples_reached() < result.sample_count;
  }

  void write_samples() {
    std::string_view label = "Samples";
    for (const std::size_t i : ranking_) {
      const Result& result = results_[i];
      if (misses_samples(result)) {
        page_->field(std::exchange(label, ""),
                     fmt::format("{} reached {} of {}", result.label, result.samples_reached(),
                                 result.sample_count),
                     Tone::kCaution);
      }
    }
    if (!label.empty() && first_->timing->shuffled)
      page_->field(std::exchange(label, ""),
                   fmt::format("each reached all {}", first_->sample_count));
    for (const std::size_t i : ranking_) {
      if (const auto median = findings_->median_ratio(base_, i)) {
        page_->field(std::exchange(label, ""),
                     fmt::format("the ratio of {} depends on the sample; the typical one's is {}",
                                 results_[i].label, describe(*median)));
      }
    }
  }

  bool medians_disagree(std::size_t i) const {
    const auto estimate = findings_->ratio(base_, i);
    if (!estimate || !estimate->interval || first_->scenario.streams) return false;
    if (findings_->median_ratio(base_, i) || misses_samples(results_[i])) return false;
    const double of_medians =
        results_[i].timing->summary.median / results_[base_].timing->summary.median;
    return !estimate->interval->contains(of_medians) &&
           std::abs((of_medians / estimate->ratio) - 1) > 0.02;
  }

  void write_method() {
    RatioEstimate longest;
    for (const Comparison& comparison : findings_->comparisons) {
      if (comparison.estimate.rounds > longest.rounds) longest = comparison.estimate;
    }
    const std::int64_t pairs = std::ssize(findings_->comparisons);
    if (pairs > 0) {
      page_->field(
          "Method",
          fmt::format("{}; {}",
                      longest.rounds == 0 ? "timed one after another"
                                          : fmt::format("{} in {} of fresh processes",
                                                        count_of(longest.rounds, "paired round"),
                                                        count_of(longest.replicates, "replicate")),
                      pairs == 1 ? "95% interval" : "the intervals shown hold together at 95%"));
    }
    if (std::ranges::any_of(ranking_, [&](std::size_t i) { return medians_disagree(i); })) {
      page_->field(
          "",
          "the machine's speed varied, so the medians do not match the ratios; go by the ratios",
          Tone::kCaution);
    }
    write_samples();
    std::vector<std::string> references;
    for (const Result& result : results_) {
      const std::string text =
          fmt::format("{}, over {}", result.check.against,
                      count_of(static_cast<std::int64_t>(result.check.samples), "sample"));
      if (result.check.samples != 0 && std::ranges::count(references, text) == 0)
        references.push_back(text);
    }
    page_->fields("Reference", references, results_.size());
    write_hardware(*page_, results_);
  }

  void write_details(const Result& result) {
    if (const auto& divergence = result.divergence) {
      page_->line();
      page_->add("  ").add(result.label, Tone::kStrong);
      if (divergence->index) {
        page_->line(fmt::format(
            " parts from {} at operator {}, {} '{}'{}", divergence->against, *divergence->index,
            divergence->type, divergence->name,
            divergence->only_when_fused ? ", or one that the engine fuses with it" : ""));
      } else {
        page_->line(": the difference was not located");
      }
      page_->add("    ").line(split(divergence->reason, '\n').front());
    }
    if (result.backend.plan && &result == findings_->principal() &&
        !result.backend.plan->placement.is_whole()) {
      page_->line();
      page_->add("  ").line(result.label, Tone::kStrong);
      write_segments(*page_, result);
    }
    if (result.timing && result.scenario.sustained) {
      page_->line();
      page_->add("  ").line(result.label, Tone::kStrong);
      write_scenario_figures(*page_, result.scenario, *result.timing);
    }
  }

  Page* page_;
  const Findings* findings_;
  std::span<const Result> results_;
  const Result* first_;  // The first result that was timed.
  std::size_t base_;     // The ratios are to this one.
  std::vector<std::size_t> ranking_;
};

}  // namespace

void write_comparison(Page& page, const Findings& findings) {
  const auto timed = std::ranges::find_if(
      findings.results, [](const Result& result) { return result.timing.has_value(); });
  if (timed != findings.results.end())
    ComparisonWriter(page, findings, timed - findings.results.begin()).write();
}

}  // namespace nnlap
