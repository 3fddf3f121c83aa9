#include "host/accuracy/label_tally.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/stats/shares.h"

namespace nnlap::accuracy {
namespace {

constexpr std::int32_t kUnranked = std::numeric_limits<std::int32_t>::max();

std::int32_t rank_among(std::span<const double> scores, std::int32_t label) {
  std::int32_t rank = 0;
  for (std::int32_t i = 0; i < std::ssize(scores); ++i) {
    if (std::isnan(scores[i])) return kUnranked;
    rank += scores[i] > scores[label] || (scores[i] == scores[label] && i < label) ? 1 : 0;
  }
  return rank;
}

}  // namespace

Labelling read_labelling(const Setup& standard, const AccuracyRequest& request,
                         std::span<const verify::Coding> codings, std::span<const Shape> shapes,
                         const Tensors& sample, Notices& notices) {
  const bool are_passed_on = !request.score_command.empty();
  const auto output = find_class_output(codings, shapes, sample);
  if (!output && !are_passed_on) {
    throw usage_error("--labels needs an output with one row of class scores, or one class")
        .with_hint(
            "give one item in each sample, to a model that takes a batch of 1; --score judges "
            "other outputs");
  }
  if (output && output->has_rivals && !are_passed_on) {
    notices.note(fmt::format("the labels were held to {}",
                             standard.interface->output_ports().label(output->port)));
  }
  constexpr std::int64_t kAnyClasses = std::numeric_limits<std::int32_t>::max();
  const std::int64_t classes = output ? output->classes.value_or(kAnyClasses) : kAnyClasses;
  return {output, read_labels(*request.labels, *standard.inputs.dataset, classes, notices)};
}

void LabelTally::add(const Answer& answer, std::int32_t label) {
  const std::vector<double> values = answer.reals_at(output_.port);
  const bool is_lone = values.size() == 1 && output_.classes == 2 && ranks_.empty();
  if (is_lone) {
    lone_scores_.push_back({static_cast<float>(values[0]), label});
  } else if (std::ssize(values) != output_.classes.value_or(1) || !lone_scores_.empty()) {
    throw engine_error("output '{}' has the shape {}, which does not suit {} classes",
                       answer.codings[output_.port].spec.name,
                       format_shape(answer.tensors[output_.port]->shape),
                       output_.classes ? std::to_string(*output_.classes) : "an index into the");
  } else if (output_.classes) {
    ranks_.push_back(rank_among(values, label));
  } else {
    ranks_.push_back(values[0] == label ? 0 : kUnranked);
    seen_labels_.insert(label);
  }
}

bool LabelTally::is_at_chance() const {
  constexpr std::size_t kLeastSamples = 30;
  const std::vector<double> right = hits(1);
  const std::int64_t classes =
      output_.classes.value_or(std::max<std::int64_t>(2, std::ssize(seen_labels_)));
  return right.size() >= kLeastSamples &&
         MeanOfShares::of_losses(right, Grain::kLumpy).interval().low <=
             1 / static_cast<double>(classes);
}

std::vector<double> LabelTally::hits(std::int64_t few) const {
  std::vector<double> hits;
  for (const std::int32_t rank : ranks_) hits.push_back(rank < few ? 1 : 0);
  // Rounding may take a probability a little past its range.
  constexpr float kEvenOdds = 0.5;
  constexpr float kReach = 0.51F;
  const bool are_logits = std::ranges::any_of(lone_scores_, [](const LoneScore& each) {
    return std::abs(each.score - kEvenOdds) > kReach;
  });
  for (const auto& [score, label] : lone_scores_) {
    const std::int32_t named = score > (are_logits ? 0 : kEvenOdds) ? 1 : 0;
    hits.push_back(named == label && !std::isnan(score) ? 1 : 0);
  }
  return hits;
}

}  // namespace nnlap::accuracy
