#include "host/accuracy/scorecard.h"

#include <cmath>
#include <numeric>

#include "host/accuracy/budget.h"
#include "host/result/accuracy_figures.h"

namespace nnlap::accuracy {
namespace {

AccuracyMetric metric_for(const OutputGroup& group, const OutputRequest& request) {
  if (!group.has_cosine() || request.accuracy.max_drop) return group.own_metric();
  if (request.accuracy.min_cosine) return group.cosine_metric();
  return request.tolerance ? AccuracyMetric::kSignalToNoise : group.own_metric();
}

std::vector<double> complements_of(std::span<const double> shares) {
  std::vector<double> rest;
  for (const double share : shares) rest.push_back(1 - share);
  return rest;
}

// A sample that is blank on both sides would agree with almost any model. All are kept if all are.
std::vector<double> without_blanks(std::span<const double> losses,
                                   const std::vector<bool>& is_blank) {
  std::vector<double> kept;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    if (!is_blank[i]) kept.push_back(losses[i]);
  }
  if (kept.empty()) kept.assign(losses.begin(), losses.end());
  return kept;
}

Share complement_of(const Share& loss) {
  Share rest{1 - loss.value};
  if (loss.interval) rest.interval = {1 - loss.interval->high, 1 - loss.interval->low};
  return rest;
}

Share estimate_of(std::span<const double> scores, AccuracyMetric metric) {
  const MeanOfShares loss = MeanOfShares::of_losses(complements_of(scores), grain_of(metric));
  return {std::reduce(scores.begin(), scores.end()) / static_cast<double>(scores.size()),
          complement_of({loss.mean(), loss.interval()}).interval};
}

// Orders verdicts from the best to the worst. One that no more samples would change is worse than
// another.
auto severity_of(const BudgetVerdict& verdict) {
  const bool is_final = verdict.status != BudgetStatus::kMet && !verdict.samples_needed;
  const double highest = verdict.loss.interval ? verdict.loss.interval->high : verdict.loss.value;
  return std::tuple(verdict.status, is_final, highest / (verdict.allowed + kShareRounding));
}

}  // namespace

Scorecard::Scorecard(std::span<const OutputGroup> groups, const OutputRequest& request,
                     bool is_original)
    : request_(&request), is_original_(is_original) {
  for (const OutputGroup& group : groups) columns_.push_back({group, metric_for(group, request)});
}

void Scorecard::add(std::span<const Likeness> likenesses) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    const Likeness& likeness = likenesses[i];
    column.losses.push_back(1 - likeness.score(column.metric));
    if (column.group.has_cosine()) column.cosine_losses.push_back(1 - likeness.cosine);
    column.worst_error = std::max(column.worst_error, likeness.error);
    column.signal += likeness.signal;
    column.noise += likeness.noise;
    column.flaw = std::max(column.flaw, likeness.flaw);
    column.flawed += likeness.flaw == Flaw::kNone ? 0 : 1;
    column.is_blank.push_back(likeness.is_blank);
  }
}

Share Scorecard::share_of(const MeanOfShares& loss) const {
  return {loss.mean(), is_original_ ? Interval{} : loss.interval()};
}

Scorecard::Claim Scorecard::drop_of(const TaskScores& task) const {
  const std::vector<double>& ours = task.ours.by_sample;
  std::vector<double> drops = task.theirs->by_sample;
  if (drops.empty() || drops.size() != ours.size())
    return {{.loss = {task.theirs->mean - task.ours.mean}}};
  std::ranges::transform(drops, ours, drops.begin(), std::minus());
  const MeanOfShares mean = MeanOfShares::of_differences(drops, grain_of(task.metric));
  return {{.loss = share_of(mean)}, mean};
}

void Scorecard::add_claims(const Column& column, const std::optional<TaskScores>& task,
                           std::vector<Claim>& claims) const {
  const OutputGroup& group = column.group;
  const bool is_all_blank = std::ranges::count(column.is_blank, false) == 0;
  const std::string_view why_void = is_all_blank ? "no sample gave anything to compare" : "";
  const auto hold = [&](std::string limit, double allowed, std::span<const double> losses,
                        AccuracyMetric metric) {
    const std::vector<double> counted = without_blanks(losses, column.is_blank);
    if (counted.size() < losses.size()) {
      limit += fmt::format(", over the {} of {} samples with anything to compare", counted.size(),
                           losses.size());
    }
    const MeanOfShares mean = MeanOfShares::of_losses(counted, grain_of(metric));
    claims.push_back({{.limit = std::move(limit),
                       .output = group.name,
                       .allowed = allowed,
                       .loss = share_of(mean)},
                      mean,
                      why_void,
                      static_cast<double>(losses.size()) / static_cast<double>(counted.size())});
  };
  const auto hold_own = [&](double allowed) {
    hold(drop_limit_text(words_for(column.metric), allowed), allowed, column.losses, column.metric);
  };
  const AccuracyRequest& request = request_->accuracy;
  const bool is_covered = task && (!task->port || task->port == group.ports.front());
  if (request.max_drop && !is_covered) hold_own(*request.max_drop);
  if (request.min_cosine && group.has_cosine()) {
    hold(cosine_limit_text(words_for(group.cosine_metric()), *request.min_cosine),
         1 - *request.min_cosine, column.cosine_losses, group.cosine_metric());
  } else if (request.min_cosine && !request.max_drop) {
    hold_own(1 - *request.min_cosine);  // A budget that is met passes every output.
  }
  if (const auto& most = request_->tolerance) {
    claims.push_back({.verdict = {.limit = tolerance_text(*most),
                                  .output = group.name,
                                  .allowed = *most,
                                  .loss = {column.worst_error}},
                      .why_void = why_void});
  }
  if (column.flawed == 0 || !has_budget(*request_)) return;
  claims.push_back(
      {{.limit = column.flaw == Flaw::kWrongShape
                     ? "no sample with another shape than the original's"
                     : "no sample with a NaN or an infinity on one side only",
        .output = group.name,
        .loss = {static_cast<double>(column.flawed) / static_cast<double>(column.losses.size())}}});
}

std::vector<Scorecard::Claim> Scorecard::claims(const std::optional<TaskScores>& task) const {
  std::vector<Claim> claims;
  if (const auto& most = request_->accuracy.max_drop; most && task && task->theirs) {
    BudgetVerdict& verdict = claims.emplace_back(drop_of(*task)).verdict;
    verdict.limit = drop_limit_text(words_for(task->metric), *most);
    verdict.allowed = *most;
    if (task->theirs->mean <= *most + kShareRounding)
      claims.back().why_void = "the original has no more than that to lose";
    if (task->is_at_chance) claims.back().why_void = "the original does no better than chance";
  }
  for (const Column& column : columns_) add_claims(column, task, claims);
  return claims;
}

BudgetVerdict Scorecard::verdict_on(const Claim& claim) const {
  BudgetVerdict verdict = claim.verdict;
  const double allowed = verdict.allowed + kShareRounding;
  const Share& loss = verdict.loss;
  const auto [low, high] = loss.interval.value_or(Interval{loss.value, loss.value});
  if (loss.value > allowed) {
    verdict.status = BudgetStatus::kMissed;
  } else if (!claim.why_void.empty() && !is_original_) {
    verdict.status = BudgetStatus::kUnsettled;
    verdict.limit += fmt::format(", but {}", claim.why_void);
    return verdict;
  } else {
    verdict.status = high <= allowed ? BudgetStatus::kMet : BudgetStatus::kUnsettled;
  }
  if (!claim.mean || allowed < low || high <= allowed) return verdict;
  if (const auto needed = claim.mean->samples_to_settle(allowed))
    verdict.samples_needed = std::llround(static_cast<double>(*needed) * claim.dilution);
  return verdict;
}

bool Scorecard::has_clearly_missed(const std::optional<TaskScores>& task) const {
  return std::ranges::any_of(claims(task), [](const Claim& claim) {
    const double least =
        claim.mean ? claim.mean->interval(kStrictBound).low : claim.verdict.loss.value;
    return least > claim.verdict.allowed + kShareRounding;
  });
}

OutputAccuracy Scorecard::sum_up(const Column& column) const {
  OutputAccuracy output{
      .name = column.group.name,
      .metric = column.metric,
      .estimate =
          complement_of(share_of(MeanOfShares::of_losses(column.losses, grain_of(column.metric)))),
      .worst = 1 - std::ranges::max(column.losses)};
  if (!column.group.has_cosine()) return output;
  output.cosine = 1 - MeanOfShares::of_losses(column.cosine_losses, Grain::kSmooth).mean();
  if (const double decibels = 10 * std::log10(column.signal / column.noise);
      std::isfinite(decibels))
    output.decibels = decibels;
  return output;
}

Accuracy Scorecard::sum_up(const std::optional<TaskScores>& task) const {
  Accuracy accuracy;
  for (const Column& column : columns_) accuracy.outputs.push_back(sum_up(column));
  std::vector<double> scores;
  if (task) {
    scores = task->ours.by_sample;
    accuracy.metric = task->metric;
    accuracy.output = task->output;
    accuracy.estimate = scores.empty() ? Share{task->ours.mean} : estimate_of(scores, task->metric);
    if (!task->top5.empty()) accuracy.top5 = estimate_of(task->top5, task->metric);
    if (task->theirs) {
      accuracy.of_original = task->theirs->mean;
      accuracy.drop = drop_of(*task).verdict.loss;
    }
  } else {
    const auto worst = std::ranges::min_element(
        accuracy.outputs, {}, [](const OutputAccuracy& output) { return output.estimate.value; });
    scores = complements_of(columns_[worst - accuracy.outputs.begin()].losses);
    accuracy.metric = worst->metric;
    accuracy.output = worst->name;
    accuracy.estimate = worst->estimate;
    accuracy.of_original = 1;
    accuracy.drop = complement_of(worst->estimate);
  }
  accuracy.by_sample.assign(scores.begin(), scores.end());
  for (const Claim& claim : claims(task)) {
    BudgetVerdict verdict = verdict_on(claim);
    if (!accuracy.budget || severity_of(verdict) > severity_of(*accuracy.budget))
      accuracy.budget = std::move(verdict);
  }
  return accuracy;
}

}  // namespace nnlap::accuracy
