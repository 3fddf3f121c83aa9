#include "host/tuner/mixing.h"

#include <numeric>
#include <ranges>
#include <set>

#include "host/candidates/candidate_set.h"
#include "host/commands/profile_pass.h"

namespace nnlap {
namespace {

// What is kept precise costs time, so a candidate needs this lead to be worth mending.
constexpr double kLeastLead = 1.04;
constexpr int kMostVariants = 6;
constexpr int kMostSplits = 3;
constexpr Nanoseconds kLeastLossTime = 5 * kSecond;
constexpr Nanoseconds kMostLossTime = 25 * kSecond;
constexpr Nanoseconds kProfilingTime = 200 * kMillisecond;

// However quick an operator is, keeping it in float adds conversions. This is their cost, as a
// share of the mean operator's time.
constexpr double kConversionCost = 0.25;

double total_of(const std::map<std::size_t, double>& times) {
  double total = 0;
  for (const auto& [index, time] : times) total += time;
  return std::max(total, 1.0);
}

CandidateRequest with_range_in_f32(const BackendSpec& backend, IndexRange range) {
  BackendSpec precise = backend;
  precise.precision = ElementType::kF32;
  const std::vector ranges{range};
  return {backend, {{{format_ranges(ranges), ranges, {}}, std::move(precise)}}};
}

}  // namespace

bool Mixer::can_win(const TunedCandidate& candidate, double lead) {
  const TunedCandidate* const best = judge_->fastest_accepted(until_);
  return best == nullptr || candidate.pace->ratio * lead < best->pace->ratio;
}

std::int64_t Mixer::mix(double until) {
  until_ = until;
  std::int64_t left = 0;
  std::set<const Variant*> taken;
  for (TunedCandidate* candidate : set_->fastest_first()) {
    const Variant& variant = *candidate->variant;
    const bool can_mix = variant.recipe && variant.recipe->can_mix;
    const bool can_split = variant.is_lossless() && is_lower_precision(candidate->backend);
    if (!candidate->is_timed() || !can_win(*candidate, kLeastLead)) continue;
    if ((!can_mix && !can_split) || loss_of(*candidate).value_or(0) <= 1) continue;
    if (!taken.insert(can_mix ? &variant : lossless_).second) continue;
    if (budget_->has_spent(until)) {
      ++left;
    } else if (can_mix) {
      keep_in_float(*candidate);
    } else {
      keep_an_end_in_f32(*candidate);
    }
  }
  return left;
}

std::span<const OperatorCost> Mixer::costs_of(const Recipe& recipe) const {
  const auto found = costs_.find(recipe.name);
  return found == costs_.end() ? std::span<const OperatorCost>() : found->second;
}

// Empty if the engine cannot profile the model. All operators then count as equally slow.
std::map<std::size_t, double> Mixer::time_operators(Variant& variant, BackendSpec backend) {
  const CandidateRequest whole{std::move(backend)};
  const TunedCandidate& candidate = *set_->screen(variant, {&whole, 1}).front();
  if (!candidate.is_timed()) return {};
  Measurement profiled = candidate.untimed;
  profiled.timing = candidate.timed->timing;
  RunRequest request = set_->request();
  request.timing.time = kProfilingTime;
  run_profile_pass(std::array{&profiled}, request);
  std::map<std::size_t, double> times;
  if (!profiled.profile) return times;
  for (const OperatorTime& row : profiled.profile->operators) {
    if (row.place && row.place->graph == variant.model->workload().parts.front().signature.subgraph)
      times[row.place->index] += row.time;
  }
  return times;
}

void Mixer::keep_in_float(TunedCandidate& missed) {
  const Recipe recipe = *missed.variant->recipe;
  budget_->report("finding what loses accuracy in " + recipe.name);
  std::vector<OperatorCost>& costs = costs_[recipe.name];
  try {
    const Nanoseconds time =
        std::clamp(budget_->left_until(until_) / 3, kLeastLossTime, kMostLossTime);
    for (OperatorError& loss : variants_->maker().losses(recipe, time))
      costs.push_back({std::move(loss)});
  } catch (const Error& error) {
    missed.verdicts.notices.note(
        fmt::format("{} was not mixed with float: {}", recipe.name, on_one_line(error.message())));
    return;
  }
  const std::map<std::size_t, double> times = time_operators(*lossless_, missed.backend);
  const double total = total_of(times);
  for (OperatorCost& cost : costs) {
    if (const auto found = times.find(cost.loss.index); found != times.end())
      cost.time = found->second;
  }
  const auto step_of = [&](const OperatorCost& cost) {
    return MixSearch::Step{
        cost.loss.error * cost.loss.error,
        (cost.time.value_or(0) / total) + (kConversionCost / static_cast<double>(costs.size()))};
  };
  std::ranges::stable_sort(costs, std::greater(), [&](const OperatorCost& cost) {
    return step_of(cost).noise / step_of(cost).time;
  });
  std::vector<MixSearch::Step> steps;
  std::vector<OperatorError> order;
  for (const OperatorCost& cost : costs) {
    steps.push_back(step_of(cost));
    order.push_back(cost.loss);
  }

  const CandidateRequest same_backend{missed.backend};
  TunedCandidate* const best =
      search({steps, *loss_of(missed)}, kMostVariants, [&](std::size_t count) -> TunedCandidate* {
        budget_->report(fmt::format("making {} ({} in float)", recipe.name, count));
        Variant& mixed =
            variants_->make(recipe, std::span(order).first(count), budget_->left_until(1));
        return mixed.setup ? set_->screen(mixed, {&same_backend, 1}).front() : nullptr;
      });
  if (best != nullptr && best->variant->recipe) set_->screen_variant(*best->variant);
}

// Each cut costs time, so there is only one. Nothing measures an operator's error in an engine's
// own precision, but the largest values, which it rounds most, mostly lie at a model's ends.
void Mixer::keep_an_end_in_f32(TunedCandidate& missed) {
  Variant& variant = *missed.variant;
  const auto& [model, signature] = variant.model->workload().parts.front();
  const std::size_t count = model.subgraphs[signature.subgraph].operators.size();
  const std::map<std::size_t, double> times = time_operators(variant, missed.backend);
  const double total = total_of(times);
  for (const bool at_end : {true, false}) {
    std::vector<MixSearch::Step> steps;
    for (std::size_t i = 0; i < count; ++i) {
      const auto time = times.find(at_end ? count - 1 - i : i);
      const double share = 1 / static_cast<double>(count);
      steps.push_back(
          {share * std::pow(static_cast<double>(i + 1), -2),
           (time == times.end() ? 0 : time->second / total) + (kConversionCost * share)});
    }
    if (!can_win(missed, kLeastLead)) return;
    search({steps, *loss_of(missed)}, kMostSplits, [&](std::size_t kept) {
      const CandidateRequest split = with_range_in_f32(
          missed.backend, at_end ? IndexRange{count - kept, count - 1} : IndexRange{0, kept - 1});
      return set_->screen(variant, {&split, 1}).front();
    });
  }
}

TunedCandidate* Mixer::search(MixSearch search, int most_tries, const Attempt& attempt) {
  TunedCandidate* accepted = nullptr;
  for (int tries = 0; tries < most_tries && !budget_->has_spent(until_); ++tries) {
    const std::optional<std::size_t> count = search.next();
    TunedCandidate* const candidate = count ? attempt(*count) : nullptr;
    if (candidate == nullptr || !candidate->is_timed()) break;
    const bool is_accepted = judge_->accepts(*candidate);
    if (!candidate->is_timed()) break;
    if (is_accepted) accepted = candidate;
    // Fewer operators would miss the budget too, and more would be slower still.
    if (!is_accepted && !can_win(*candidate, 1)) break;
    search.report(*count, loss_of(*candidate).value_or(0), is_accepted);
  }
  return accepted;
}

}  // namespace nnlap
