#include "host/inputs/role_finder.h"

#include <algorithm>

#include "host/inputs/tracing/choice.h"
#include "host/inputs/tracing/emptiness.h"

namespace nnlap {
namespace {

using tracing::Estimates;
using tracing::KnownInput;
using Choices = std::vector<tracing::Choice>;

bool has_one_value(const InputRole& role) {
  return role.kind == InputRole::Kind::kLength || role.is_setting();
}

// The inputs, with the values that the choices give to the small generated ones.
std::vector<KnownInput> settled_by(const Choices& choices, std::span<const KnownInput> inputs) {
  std::vector<KnownInput> settled(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < settled.size(); ++i) {
    const InputRole& role = choices[i].role;
    if (!inputs[i].generated || !has_one_value(role) || role.values.empty()) continue;
    const std::int64_t count = std::min(element_count(inputs[i].shape), kMostKeptElements);
    for (std::int64_t element = 0; element < count; ++element)
      settled[i].contents.push_back(role.values[element % role.values.size()]);
  }
  return settled;
}

// Of the attempts at guessing, the first under which the most operators have operands that fit.
Choices best_attempt(const tracing::Survey& survey, std::span<const TensorSpec> specs,
                     std::span<const KnownInput> inputs) {
  Choices best = choose_roles(survey, specs, 0);
  if (std::ranges::none_of(best, has_one_value, &tracing::Choice::role)) return best;
  std::vector<KnownInput> last = settled_by(best, inputs);
  std::optional<std::size_t> most_fitting;
  for (std::size_t attempt = 1; attempt < tracing::kAttempts; ++attempt) {
    Choices choices = choose_roles(survey, specs, attempt);
    std::vector<KnownInput> settled = settled_by(choices, inputs);
    if (settled == last) continue;
    if (!most_fitting) most_fitting = Estimates(survey.outline, last).fitting_operators();
    last = std::move(settled);
    const std::size_t fitting = Estimates(survey.outline, last).fitting_operators();
    if (fitting <= *most_fitting) continue;
    most_fitting = fitting;
    best = std::move(choices);
  }
  return best;
}

bool is_idle(const tracing::Survey& survey, const Choices& choices,
             std::span<const KnownInput> inputs) {
  bool has_empty = false;
  bool has_data = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool empty = element_count(inputs[i].shape) == 0;
    has_empty |= empty;
    has_data |= !empty && !has_one_value(choices[i].role);
  }
  return has_empty && (!has_data || leaves_nothing_to_compute(survey.outline, survey.estimates));
}

// A table may be as large as a generated size says, so indices are bounded again once sizes are
// set.
void bound_indices_again(const tracing::Survey& first, std::span<const TensorSpec> specs,
                         std::span<const KnownInput> inputs, Choices& choices) {
  const auto is_bounded = [](const tracing::Choice& choice) {
    return choice.follows_shapes && !has_one_value(choice.role);
  };
  const std::vector<KnownInput> settled = settled_by(choices, inputs);
  if (std::ranges::none_of(choices, is_bounded) || std::ranges::equal(settled, inputs)) return;
  const Estimates estimates(first.outline, settled);
  const tracing::Sequences sequences(first.outline, first.lineage, estimates);
  Choices again =
      tracing::choose_roles({first.outline, first.lineage, estimates, sequences}, specs, 0);
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (is_bounded(choices[i]) && !has_one_value(again[i].role)) choices[i].role = again[i].role;
  }
}

}  // namespace

RoleFinder::RoleFinder(std::span<const tracing::EntryPoint> parts, const Wiring& wiring,
                       std::vector<TensorSpec> inputs)
    : outline_(make_outline(parts, wiring)), lineage_(outline_), inputs_(std::move(inputs)) {}

FoundRoles RoleFinder::find(std::span<const KnownInput> inputs) const {
  const Estimates estimates(outline_, inputs);
  const tracing::Sequences sequences(outline_, lineage_, estimates);
  const tracing::Survey survey{outline_, lineage_, estimates, sequences};
  Choices choices = best_attempt(survey, inputs_, inputs);
  bound_indices_again(survey, inputs_, inputs, choices);

  FoundRoles found{.idle = is_idle(survey, choices, inputs)};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    found.roles.push_back(std::move(choices[i].role));
    found.follow_shapes |= inputs[i].generated && choices[i].follows_shapes;
  }
  return found;
}

}  // namespace nnlap
