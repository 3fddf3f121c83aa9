#include "host/generator/quality.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nnlap {
namespace {

// Below this, a model's predictions are the same after any text, but for rounding.
constexpr double kLeastSignal = 1e-9;

// A model knows a text if its mean surprise is under this share of a blind guess's.
constexpr double kKnowing = 0.75;

constexpr double kActivationBits = 8;

// The share of the signal that honest rounding to so many bits may lose.
double share_lost_at(double bits) {
  constexpr auto kShares = std::to_array<std::pair<double, double>>(
      {{32, 0.002}, {16, 0.02}, {8, 0.1}, {5, 0.2}, {4, 0.35}, {0, 0.6}});
  return std::ranges::find_if(kShares, [&](const auto& row) { return bits >= row.first; })->second;
}

double bits_of(const Entrant& entrant) {
  const ElementType computed = entrant.settings.float_type.value_or(ElementType::kF32);
  return std::min(entrant.model->narrowest_bits(), 8.0 * static_cast<double>(size_of(computed)));
}

std::pair<double, double> precision_rank(const Entrant* entrant) {
  return {bits_of(*entrant), std::round(entrant->model->mean_bits())};
}

bool same_file(const Entrant& a, const Entrant& b) {
  return a.model->record.hash == b.model->record.hash;
}

// They run the same code on the same weights, so their agreement proves nothing.
bool are_twins(const Entrant& a, const Entrant& b) {
  const auto kernels = [](BackendSpec spec) {
    spec.threads.reset();
    spec.cpus.clear();
    return spec;
  };
  return same_file(a, b) && kernels(a.description.backend) == kernels(b.description.backend);
}

Figure clamped(Figure figure, double low, double high) {
  if (const auto interval = figure.interval)
    figure.interval = {std::max(interval->low, low), std::min(interval->high, high)};
  return figure;
}

// All the entrants' scores, against the first entrant.
class Hearing {
 public:
  Hearing(std::vector<Entrant*> entrants, const Windows& windows, Quality blank,
          std::optional<double> max_kl, Observer& observer)
      : entrants_(std::move(entrants)),
        scored_texts_(force_windows(entrants_, windows, observer)),
        blank_(std::move(blank)),
        max_kl_(max_kl) {}

  // Why the entrant's scores cannot be right, whatever the others say; or empty.
  std::string fault_of(std::size_t i) const {
    const ScoredText& scored = scored_texts_[i];
    if (entrants_[i]->error) return "it failed";
    if (!scored.is_finite) return "its scores are NaN or infinite";
    const double signal = scored.signal.nats();
    if (signal < kLeastSignal) return "its scores do not depend on the tokens";
    const double moved = std::max(mean_in_stretches(scored.self_divergences_from_empty).value,
                                  mean_in_stretches(scored.self_divergences_at_depth).value);
    if (moved <= share_lost_at(std::min(bits_of(*entrants_[i]), 16.0)) * signal) return "";
    return fmt::format(
        "it scores tokens one by one otherwise than at once, by a KL divergence of {:.2g}, so its "
        "cache, its mask or its positions are wrong",
        moved);
  }

  // The entrant that should be the reference, where the first is shown to be a bad one.
  std::optional<std::size_t> better_reference() const {
    const bool is_sound = fault_of(0).empty();
    for (std::size_t i = 1; i < entrants_.size(); ++i) {
      if (!fault_of(i).empty()) continue;
      if (!is_sound || (!agrees(i) && outdoes(i, 0))) return i;
    }
    return std::nullopt;
  }

  // Those that have as good a claim to be the reference, and differ from it.
  std::vector<std::size_t> dissenters() const {
    std::vector<std::size_t> found;
    for (std::size_t i = 1; i < entrants_.size(); ++i) {
      if (is_compared(i) && fault_of(i).empty() && agreement_of(i) == Agreement::kDiffers &&
          precision_rank(entrants_[i]) == precision_rank(entrants_[0]) && !outdoes(0, i))
        found.push_back(i);
    }
    return found;
  }

  // The files that agree with the reference. Backends count only in a dispute over one file: a
  // damaged file is as damaged on every backend.
  std::pair<std::size_t, std::size_t> votes_against(const Entrant& rival) const {
    std::set<std::string> files;
    std::vector<const Entrant*> voters;
    for (std::size_t i = 0; i < entrants_.size(); ++i) {
      const Entrant& voter = *entrants_[i];
      const auto is_twin = [&](const Entrant* other) { return are_twins(voter, *other); };
      if (!agrees(i) || std::ranges::any_of(voters, is_twin)) continue;
      files.insert(voter.model->record.hash);
      voters.push_back(&voter);
    }
    return {files.size(), same_file(rival, reference()) ? voters.size() : 0};
  }

  bool agrees_with(const Entrant& other) const {
    return agrees(std::ranges::find(entrants_, &other) - entrants_.begin());
  }

  const Entrant& reference() const { return *entrants_.front(); }
  const Entrant& entrant(std::size_t i) const { return *entrants_[i]; }

  std::vector<Entrant*> led_by(std::size_t i) const {
    std::vector<Entrant*> order = entrants_;
    std::rotate(order.begin(), order.begin() + std::ptrdiff_t(i),
                order.begin() + std::ptrdiff_t(i) + 1);
    return order;
  }

  // No agreement with the reference counts if `equal` has as many votes.
  void pronounce(const Entrant* equal) const {
    for (std::size_t i = 0; i < entrants_.size(); ++i) {
      if (entrants_[i]->error) continue;
      Check& check = entrants_[i]->check = check_of(i);
      if (equal != nullptr && check.status == Agreement::kPass) {
        check.status = Agreement::kUnchecked;
        check.reason = fmt::format("as many agree with {}, which differs", equal->label());
      }
      if (scored_texts_[i].is_finite) entrants_[i]->quality = quality_of(i);
    }
  }

 private:
  bool agrees(std::size_t i) const {
    return fault_of(i).empty() &&
           (i == 0 || (is_compared(i) && agreement_of(i) == Agreement::kPass));
  }

  // An entrant whose agreement with the reference says something.
  std::optional<std::size_t> witness() const {
    for (std::size_t i = 1; i < entrants_.size(); ++i) {
      if (agrees(i) && !are_twins(*entrants_[i], reference())) return i;
    }
    return std::nullopt;
  }

  bool is_compared(std::size_t i) const {
    return i > 0 && fault_of(0).empty() && scored_texts_[i].is_finite;
  }

  Figure divergence_of(std::size_t i) const {
    return clamped(mean_in_stretches(scored_texts_[i].divergences), 0, INFINITY);
  }

  double limit_for(std::size_t i) const {
    double bits = std::min(bits_of(*entrants_[i]), bits_of(reference()));
    // Two engines have the same weights, and differ only in how they round what is multiplied.
    if (same_file(*entrants_[i], reference())) bits = std::max(bits, kActivationBits);
    return max_kl_.value_or(share_lost_at(bits) * scored_texts_.front().signal.nats());
  }

  // The user's own limit is a gate, which must open or shut.
  Agreement agreement_of(std::size_t i) const {
    const auto [mean, interval] = divergence_of(i);
    const Interval reach = max_kl_ || !interval ? Interval{mean, mean} : *interval;
    if (reach.high <= limit_for(i)) return Agreement::kPass;
    return mean > limit_for(i) ? Agreement::kDiffers : Agreement::kUnchecked;
  }

  // Whether `a` knows the text, and clearly better than `b` does.
  bool outdoes(std::size_t a, std::size_t b) const {
    if (blank_.source == TokenSource::kRandom) return false;
    const std::vector<double>& surprises = scored_texts_[a].surprises;
    const double blind = std::log(static_cast<double>(entrants_[a]->vocabulary()));
    if (mean_in_stretches(surprises).value > kKnowing * blind) return false;
    std::vector<double> gains(surprises.size());
    std::ranges::transform(scored_texts_[b].surprises, surprises, gains.begin(), std::minus());
    const std::optional<Interval> gain = mean_in_stretches(gains).interval;
    return gain && gain->low > 0;
  }

  Check check_of(std::size_t i) const {
    if (std::string fault = fault_of(i); !fault.empty())
      return {.status = Agreement::kDiffers, .against = "itself", .reason = std::move(fault)};
    if (entrants_.size() == 1)
      return {.reason =
                  "it agrees with itself, and there is no other model or backend to hold it to"};
    if (i > 0 && !is_compared(i)) return {.reason = "its reference failed"};
    const std::optional<std::size_t> seconded = witness();
    Check check{.against = entrants_[i == 0 ? seconded.value_or(0) : 0]->label(),
                .samples = 1,
                .is_reference = i == 0};
    if (i > 0) check.status = agreement_of(i);
    if (i == 0 || (check.status == Agreement::kPass && are_twins(*entrants_[i], *entrants_[0]))) {
      check.status = seconded ? Agreement::kPass : Agreement::kUnchecked;
      if (!seconded) check.reason = "no other model or backend agrees with it";
    } else if (check.status != Agreement::kPass) {
      check.reason = fmt::format(
          "its KL divergence is {:.2g}, {} the limit of {:.2g}", divergence_of(i).value,
          check.status == Agreement::kDiffers ? "past" : "too near, on so short a text, to",
          limit_for(i));
    }
    return check;
  }

  Quality quality_of(std::size_t i) const {
    Quality quality = blank_;
    const ScoredText& scored = scored_texts_[i];
    quality.scored_tokens = std::ssize(scored.surprises);
    if (quality.source != TokenSource::kRandom)
      quality.perplexity = exponential(clamped(mean_in_stretches(scored.surprises), 0, INFINITY));
    if (!is_compared(i)) return quality;
    quality.kl_divergence = divergence_of(i);
    quality.kl_limit = limit_for(i);
    quality.top_token_agreement = clamped(mean_in_stretches(scored.top_agreements), 0, 1);
    return quality;
  }

  std::vector<Entrant*> entrants_;
  std::vector<ScoredText> scored_texts_;
  Quality blank_;
  std::optional<double> max_kl_;
};

void warn_of_difference(Entrant& entrant) {
  const Check& check = entrant.check;
  if (entrant.error || check.status != Agreement::kDiffers) return;
  const bool by_itself = check.samples == 0;
  entrant.description.notices.warn(
      WarningCode::kDiffers,
      by_itself ? check.reason : fmt::format("it differs from {}: {}", check.against, check.reason),
      "check how it was converted, and try it on another backend");
}

}  // namespace

void judge_quality(std::vector<Entrant*> entrants, const Script& script, Windows windows,
                   const QualityRequest& request, Observer& observer) {
  if (windows.tokens.empty()) {
    if (request.max_kl) throw usage_error("--max-kl: the context is too short to score in");
    for (Entrant* entrant : entrants)
      entrant->check.reason = "the context is too short to score in";
    return;
  }
  std::ranges::stable_sort(entrants, std::greater(), precision_rank);
  Entrant& most_precise = *entrants.front();
  if (script.text_source() == TokenSource::kRandom) {
    observer.on_progress("drawing a text", std::nullopt);
    most_precise.attempt(
        [&] { draw_windows(most_precise, most_precise.description.seed, windows); });
  }
  const auto hear = [&](std::vector<Entrant*> order) {
    return Hearing(std::move(order), windows,
                   {.source = script.text_source(),
                    .text_file = request.text_file,
                    .hash = script.text_hash(),
                    .window = windows.length},
                   request.max_kl, observer);
  };

  Hearing hearing = hear(entrants);
  for (std::size_t tries = 1; tries < entrants.size(); ++tries) {
    const std::optional<std::size_t> better = hearing.better_reference();
    if (!better) break;
    hearing = hear(hearing.led_by(*better));
  }
  const Entrant* equal = nullptr;
  if (const Hearing first = hearing; entrants.size() > 2) {  // Two cannot outvote each other.
    for (const std::size_t dissenter : first.dissenters()) {
      if (hearing.agrees_with(first.entrant(dissenter))) continue;
      Hearing rival = hear(first.led_by(dissenter));
      const auto lead =
          rival.votes_against(hearing.reference()) <=> hearing.votes_against(rival.reference());
      if (std::is_eq(lead)) equal = &rival.reference();
      if (std::is_lteq(lead)) continue;
      hearing = std::move(rival);
      equal = nullptr;
    }
  }
  hearing.pronounce(equal);

  for (Entrant* entrant : entrants) {
    warn_of_difference(*entrant);
    if (entrant != &hearing.reference() || entrant == &most_precise || most_precise.error) continue;
    entrant->description.notices.note(
        fmt::format("{} is the reference, since the evidence is against {}", entrant->label(),
                    most_precise.label()));
  }
}

}  // namespace nnlap
