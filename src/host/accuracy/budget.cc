#include "host/accuracy/budget.h"

#include "core/base/text.h"
#include "host/result/accuracy_figures.h"
#include "host/verify/judge.h"

namespace nnlap {
namespace {

void withdraw(Notices& notices, WarningCode code) {
  std::erase_if(notices.warnings, [&](const Warning& warning) { return warning.code == code; });
}

bool has_lone_nan(const OutputAgreement& output) {
  return output.status == Agreement::kDiffers && contains(output.reason, verify::kLoneNanWords);
}

void warn_if_unsettled(const Accuracy& accuracy, Notices& notices) {
  const BudgetVerdict& budget = *accuracy.budget;
  const auto& needed = budget.samples_needed;
  if (budget.status != BudgetStatus::kUnsettled && !needed) return;
  std::string remedy =
      "more samples like these would not settle it; change the budget or the samples";
  if (needed) {
    remedy = fmt::format(
        "about {} samples would; {}", roughly(*needed),
        *needed <= accuracy.available ? "--check-time gives it longer" : "give more with --input");
  }
  notices.warn(WarningCode::kUnsettledBudget,
               fmt::format("{} cannot settle the budget: {}", count_of(accuracy.n, "sample"),
                           loss_text(budget)),
               remedy);
}

}  // namespace

std::string accuracy::drop_limit_text(std::string_view metric, double most) {
  const std::string points = fmt::format("{:g}", 100 * most);
  return fmt::format("{}{}{} of at most {} point{}", kDropWords, metric.empty() ? "" : " in ",
                     metric, points, points == "1" ? "" : "s");
}

std::string accuracy::cosine_limit_text(std::string_view metric, double least) {
  return fmt::format("a {} of at least {:g}", metric, least);
}

std::string accuracy::tolerance_text(double most) {
  return fmt::format("an error of at most {:g}% on each sample", 100 * most);
}

bool has_budget(const OutputRequest& request) {
  return request.accuracy.max_drop || request.accuracy.min_cosine || request.tolerance;
}

std::string budget_text(const OutputRequest& request) {
  const auto& [labels, score_command, max_drop, min_cosine] = request.accuracy;
  std::string_view metric = labels ? words_for(AccuracyMetric::kTop1) : "";
  if (!score_command.empty()) metric = words_for(AccuracyMetric::kScore);
  std::vector<std::string> limits;
  if (max_drop) limits.push_back(accuracy::drop_limit_text(metric, *max_drop));
  if (min_cosine) limits.push_back(accuracy::cosine_limit_text("cosine", *min_cosine));
  if (request.tolerance) limits.push_back(accuracy::tolerance_text(*request.tolerance));
  return join(limits, " and ");
}

void apply_budget(OutputVerdicts& verdicts, const OutputRequest& request) {
  if (!verdicts.accuracy || !verdicts.accuracy->budget) return;
  const BudgetVerdict& budget = *verdicts.accuracy->budget;
  Check& check = verdicts.check;
  withdraw(verdicts.notices, WarningCode::kUnsettledBudget);
  warn_if_unsettled(*verdicts.accuracy, verdicts.notices);
  const bool is_inexcusable =
      check.status == Agreement::kDiffers &&
      (request.tolerance || std::ranges::any_of(check.outputs, has_lone_nan));
  if (budget.status == BudgetStatus::kUnsettled || is_inexcusable) return;

  withdraw(verdicts.notices, WarningCode::kDiffers);
  check.against = verdicts.accuracy->original;
  if (budget.status == BudgetStatus::kMissed) {
    check.status = Agreement::kDiffers;
    check.reason = loss_text(budget);
    verdicts.notices.warn(
        WarningCode::kDiffers,
        fmt::format("it misses the accuracy budget against {}: {}", check.against, check.reason),
        "use a higher precision or another backend, or widen the budget");
    return;
  }
  check.status = Agreement::kPass;
  check.reason.clear();
  verdicts.divergence.reset();
  for (OutputAgreement& output : check.outputs) {
    if (output.status != Agreement::kDiffers) continue;
    output.status = Agreement::kPass;
    output.reason.clear();
  }
}

void leave_budget_unjudged(OutputVerdicts& verdicts, const std::string& why) {
  const std::string reason = "it cannot be held to the budget: " + why;
  withdraw(verdicts.notices, WarningCode::kUnsettledBudget);
  verdicts.notices.warn(WarningCode::kUnsettledBudget, reason,
                        "compare it with a float form of the same model");
  if (verdicts.check.status != Agreement::kPass) return;
  verdicts.check.status = Agreement::kUnchecked;
  verdicts.check.reason = reason;
}

}  // namespace nnlap
