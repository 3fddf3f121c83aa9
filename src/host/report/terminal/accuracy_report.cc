#include "host/report/terminal/accuracy_report.h"

#include <array>

#include "core/base/text.h"
#include "host/report/text/phrases.h"
#include "host/report/text/standing.h"
#include "host/result/accuracy_figures.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostOutputLines = 4;

std::string samples_of(const Accuracy& accuracy) {
  return accuracy.n < accuracy.available ? fmt::format("{} of {}", accuracy.n, accuracy.available)
                                         : std::to_string(accuracy.n);
}

std::string decibels_of(const OutputAccuracy& output) {
  return output.decibels ? fmt::format("{:.1f} dB", *output.decibels) : "";
}

std::string describe_output(const OutputAccuracy& output) {
  std::string text = fmt::format("output '{}': {} {}", output.name, words_for(output.metric),
                                 share_text(output.metric, output.estimate));
  if (grain_of(output.metric) == Grain::kSmooth)
    text += ", at worst " + share_text(output.metric, output.worst);
  if (output.cosine && !is_cosine(output.metric))
    text += ", cosine " + share_text(AccuracyMetric::kCosine, *output.cosine);
  return output.decibels ? text + ", " + decibels_of(output) : text;
}

std::string describe_budget(const BudgetVerdict& budget) {
  return fmt::format(
      "{}{}", budget.status == BudgetStatus::kMissed ? "MISSED" : name_of(budget.status),
      budget.samples_needed
          ? fmt::format(" (about {} samples would settle it)", roughly(*budget.samples_needed))
          : "");
}

// From the original, or else from the result that stands for it.
std::string change_of(const Accuracy& accuracy, const Accuracy& first) {
  if (accuracy.drop) return difference_text(accuracy.metric, negated(*accuracy.drop));
  const auto difference = &accuracy == &first ? std::nullopt : difference_between(first, accuracy);
  return difference ? difference_text(accuracy.metric, difference->estimate) : "";
}

Page::Row accuracy_row(const std::string& label, const Accuracy& accuracy, const Accuracy& first) {
  const auto output = std::ranges::find(accuracy.outputs, accuracy.output, &OutputAccuracy::name);
  return {label,
          std::string(words_for(accuracy.metric)),
          share_text(accuracy.metric, accuracy.estimate),
          accuracy.top5 ? share_text(accuracy.metric, accuracy.top5->value) : "",
          change_of(accuracy, first),
          output == accuracy.outputs.end() ? "" : decibels_of(*output),
          samples_of(accuracy),
          accuracy.outputs.size() > 1 ? accuracy.output : "",
          accuracy.budget ? describe_budget(*accuracy.budget) : ""};
}

}  // namespace

void write_accuracy(Page& page, const Result& result) {
  if (!result.accuracy) return;
  const Accuracy& accuracy = *result.accuracy;
  const AccuracyMetric metric = accuracy.metric;
  const bool needs_original = metric > AccuracyMetric::kScore;
  page.field("Accuracy",
             fmt::format("{} {}{}{}, over {} sample{}", words_for(metric),
                         share_text(metric, accuracy.estimate),
                         accuracy.top5 ? ", top-5 " + share_text(metric, *accuracy.top5) : "",
                         needs_original ? " against " + accuracy.original : "",
                         samples_of(accuracy), accuracy.available == 1 ? "" : "s"));
  if (!needs_original && accuracy.drop && accuracy.of_original) {
    page.field("", fmt::format("{} from {}, which has {}", change_of(accuracy, accuracy),
                               accuracy.original, share_text(metric, *accuracy.of_original)));
  }
  std::vector<std::string> lines;
  for (const OutputAccuracy& output : accuracy.outputs) lines.push_back(describe_output(output));
  page.fields("", lines, kMostOutputLines);
  if (const auto& budget = accuracy.budget) {
    constexpr std::array kTones{Tone::kGood, Tone::kCaution, Tone::kBad};
    page.field("Budget", fmt::format("{}: {}", describe_budget(*budget), loss_text(*budget)),
               kTones.at(static_cast<std::size_t>(budget->status)));
  }
}

void write_accuracy_table(Page& page, std::span<const Result> results,
                          std::span<const std::size_t> order) {
  const auto first =
      std::ranges::find_if(results, [](const Result& each) { return each.accuracy.has_value(); });
  if (first == results.end()) return;
  const Accuracy& baseline = *first->accuracy;
  Table table{{{"", "Metric", "Accuracy (95%)", "Top-5",
                baseline.drop ? "From the original" : "From the first", "Signal/noise", "Samples",
                "Output", "Budget"}},
              "llrrrrrll"};
  for (const std::size_t i : order) {
    if (const auto& accuracy = results[i].accuracy)
      table.add(accuracy_row(row_label(results[i], results), *accuracy, baseline),
                tone_of(results[i]), i);
  }
  page.table(std::move(table));
  page.line();
}

}  // namespace nnlap
