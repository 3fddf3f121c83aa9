#include "host/tuner/record.h"

#include "core/base/text.h"
#include "host/accuracy/budget.h"
#include "host/tuner/pareto.h"

namespace nnlap {
namespace {

// Finalists go through the winner, whose ratio is the best known. The others go through the
// yardstick.
std::optional<RatioEstimate> over_original(const TunedCandidate& candidate, const Choice& choice,
                                           const TunedCandidate& yardstick) {
  if (&candidate == choice.winner) return choice.confirmation;
  if (const auto behind = choice.behind.find(&candidate); behind != choice.behind.end()) {
    return choice.confirmation ? chain_ratios(choice.confirmation->inverted(), behind->second)
                               : behind->second;
  }
  const TunedCandidate& original = choice.original == nullptr ? yardstick : *choice.original;
  if (&original == &yardstick) return candidate.pace;
  return &candidate == &yardstick ? original.pace->inverted()
                                  : chain_ratios(*original.pace, *candidate.pace);
}

Result result_of(TunedCandidate candidate) {
  // One that was never checked can miss the budget, but cannot pass.
  if (!candidate.is_checked && loss_of(candidate).value_or(0) > 1) apply_budget(candidate.verdicts);
  return candidate.result();
}

Result failure_to_make(const Variant& variant, const TunedCandidate& yardstick) {
  Measurement failed{yardstick.untimed.description};
  failed.description.label = variant.record.name;
  failed.error = engine_error("{}", variant.record.error);
  return make_result(std::move(failed), false);
}

std::vector<std::size_t> find_pareto_front(const Findings& findings, const Tuning& tuning) {
  std::vector<std::size_t> indices;
  std::vector<Tradeoff> points;
  for (std::size_t i = 0; i < findings.results.size(); ++i) {
    const std::optional<Accuracy>& accuracy = findings.results[i].accuracy;
    if (!accuracy) continue;
    indices.push_back(i);
    points.push_back({findings.ratio(*tuning.original, i).value_or(RatioEstimate{}).ratio,
                      accuracy->drop ? accuracy->drop->value : 1 - accuracy->estimate.value,
                      static_cast<double>(tuning.variants[tuning.variant_of[i]].bytes)});
  }
  std::vector<std::size_t> front;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (is_on_pareto_front(points[i], points)) front.push_back(indices[i]);
  }
  return front;
}

std::string how_to_settle(const Accuracy& accuracy) {
  if (accuracy.n < accuracy.available)
    return "raise --budget or --check-time, so that there is time for more of the samples";
  if (const auto needed = accuracy.budget->samples_needed)
    return fmt::format("give more samples; about {} would settle it", *needed);
  return "see that the labels and the preprocessing are right, and that the samples stir the model";
}

void warn_of_too_few_samples(const TunedCandidate& candidate, Notices& notices) {
  const Accuracy& accuracy = *candidate.verdicts.accuracy;
  notices.warn(WarningCode::kUnsettledBudget,
               fmt::format("{} is faster, but {} cannot show that it keeps to the budget",
                           candidate.label(), count_of(accuracy.n, "sample")),
               how_to_settle(accuracy));
}

// By result; null for a variant that was not made.
using Sources = std::vector<const TunedCandidate*>;

std::optional<std::size_t> index_in(const Sources& sources, const TunedCandidate* candidate) {
  if (candidate == nullptr) return std::nullopt;
  return std::ranges::find(sources, candidate) - sources.begin();
}

std::vector<Comparison> compare_sources(const Sources& sources, const Choice& choice,
                                        std::size_t original, const TunedCandidate& yardstick) {
  std::vector<Comparison> pairs;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (i == original || sources[i] == nullptr || !sources[i]->is_timed()) continue;
    if (const auto ratio = over_original(*sources[i], choice, yardstick))
      pairs.push_back({original, i, *ratio});
    const auto behind = choice.behind.find(sources[i]);
    if (behind != choice.behind.end() && sources[i] != choice.winner && choice.confirmation)
      pairs.push_back({*index_in(sources, choice.winner), i, behind->second});
  }
  return pairs;
}

}  // namespace

void explain_refusals(std::span<TunedCandidate* const> fastest_first, const TunedCandidate& winner,
                      Notices& notices) {
  const auto faster =
      fastest_first.first(std::ranges::find(fastest_first, &winner) - fastest_first.begin());
  const auto unproven = std::ranges::find_if(faster, [](auto* any) { return lacks_samples(*any); });
  if (unproven != faster.end()) warn_of_too_few_samples(**unproven, notices);
  for (const TunedCandidate* candidate : faster) {
    const std::vector<Warning>& warnings = candidate->verdicts.notices.warnings;
    const auto fault = std::ranges::find(warnings, WarningCode::kDiffers, &Warning::code);
    if (fault == warnings.end() || loss_of(*candidate).value_or(0) > 1) continue;
    notices.note(fmt::format(
        "{} is faster, but fails the output check, which only a budget of your own can replace: {}",
        candidate->label(), fault->message));
    return;
  }
}

Findings findings_of(const VariantSet& variants, TunedSet& set, const Choice& choice,
                     Tuning tuning) {
  Findings findings;
  Sources sources;
  const ModelRecord& original = variants.all().front().blank.model;
  const std::string name = original.name.empty()
                               ? std::filesystem::path(original.path).filename().string()
                               : original.name;
  const auto add = [&](Result result, const TunedCandidate* source) {
    result.model.name = name;
    result.notices.add(set.shared_notices());
    findings.results.push_back(std::move(result));
    sources.push_back(source);
    tuning.variant_of.push_back(tuning.variants.size() - 1);
  };
  for (const Variant& variant : variants.all()) {
    tuning.variants.push_back(variant.record);
    if (!variant.record.error.empty()) add(failure_to_make(variant, set.all().front()), nullptr);
    for (const TunedCandidate& candidate : set.all()) {
      if (candidate.variant == &variant && candidate.is_listed)
        add(result_of(candidate), &candidate);
    }
  }
  findings.winner = index_in(sources, choice.winner);
  tuning.best_uniform = index_in(sources, choice.best_uniform);
  tuning.confirmation = choice.confirmation;
  if (set.has_yardstick()) {
    tuning.original =
        index_in(sources, choice.original == nullptr ? &set.yardstick() : choice.original);
    findings.comparisons = compare_sources(sources, choice, *tuning.original, set.yardstick());
    tuning.pareto_front = find_pareto_front(findings, tuning);
  }
  findings.tuning = std::move(tuning);
  return findings;
}

std::vector<LayerRecord> layers_of(const Variant& variant, std::span<const OperatorError> errors,
                                   std::span<const OperatorCost> costs) {
  std::map<std::size_t, LayerRecord> by_index;
  const auto layer_for = [&](const OperatorError& op) -> LayerRecord& {
    const LayerRecord blank{.name = op.name,
                            .type = op.type,
                            .kept_in_float = std::ranges::count(variant.in_float, op.index) != 0};
    return by_index.try_emplace(op.index, blank).first->second;
  };
  for (const OperatorError& op : errors) layer_for(op).error = op.error;
  for (const auto& [loss, time] : costs) {
    LayerRecord& layer = layer_for(loss);
    layer.loss = loss.error;
    layer.time = time;
  }
  std::vector<LayerRecord> layers;
  for (auto& [index, layer] : by_index) layers.push_back(std::move(layer));
  return layers;
}

}  // namespace nnlap
