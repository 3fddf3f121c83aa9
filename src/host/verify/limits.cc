#include "host/verify/limits.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"

namespace nnlap::verify {
namespace {

// Full precision: each element's error, as a share of each of these.
constexpr double kOfElement = 1.5e-5;
constexpr double kOfSliceSignal = 1e-2;
constexpr double kOfSliceAtMost = 1e-3;
constexpr double kOfSliceAtLeast = 1.5e-5;
// Engines approximate some functions to so much of 1, or of the whole's magnitude if that is less.
constexpr double kApproximationError = 1e-5;
constexpr double kOfWholeAtLeast = 3e-7;
constexpr double kSquashingError = 1e-6;  // Engines approximate exp.
constexpr double kPeakNoiseFactor = 8;
constexpr double kTellingFactor = 8;

// A slice that is this many times smaller than the whole is of another kind, as scores beside
// boxes.
constexpr double kOtherKind = 16;
constexpr double kLeastToShowKind = 8;  // Elements.

// Coarser arithmetic: the root mean square of the error, since one early rounding can move a few
// elements far. An output that ignores its input is off by at least 1 signal.
struct CoarseLimits {
  double of_whole_signal;
  double of_slice_signal;
  double of_lone_slice_signal;
  double of_magnitude;
  double epsilon;
};

constexpr CoarseLimits kHalfLimits{0.1, 0.4, 0.15, 0.005, 0x1p-10};
constexpr CoarseLimits kBrainFloatLimits{0.4, 0.9, 0.4, 0.03, 0x1p-7};
constexpr CoarseLimits kQuantizedLimits{0.3, 0.7, 0.15, 0, 0x1p-20};
constexpr CoarseLimits kRequantizedLimits{0.5, 0.9, 0.4, 0.02, 0x1p-20};

// An embedding's signal is about its whole magnitude, and half of that is too much.
constexpr double kOfMagnitudeAtMost = 0.33;
constexpr double kOfSampleMagnitudeAtMost = 0.4;
constexpr double kNoiseFactor = 1.5;

// Rounding spreads over all slices, so one whose error stands out from the whole's has less room.
constexpr double kStandingOut = 6;

// A softmax in 32 bits keeps even its least probabilities exact. An approximated sigmoid does not.
constexpr double kLogitFloor = 1e-4;
constexpr double kSoftmaxFloor = 1e-25;

const CoarseLimits& coarse_limits(Arithmetic arithmetic) {
  switch (arithmetic) {
    case Arithmetic::kHalf:
      return kHalfLimits;
    case Arithmetic::kBrainFloat:
      return kBrainFloatLimits;
    case Arithmetic::kQuantized:
      return kQuantizedLimits;
    default:
      return kRequantizedLimits;
  }
}

// The standard deviation of an element from one input to another.
double signal_of(const Sums& sums) { return sums.mean_of(&Sums::movement) / std::numbers::sqrt2; }

// A slice's own figure, so that a large neighbour cannot hide its error. Few elements may give a
// small figure by chance, and a slice that is mostly zeros says little of its size.
double own_or_typical(double own, double typical, const Sums& slice) {
  if (own == 0 || 4 * slice.zeros > slice.count) return std::max(own, typical);
  const double by_chance = own * (1 + (32 / slice.count));
  const bool other_kind = slice.count >= kLeastToShowKind && kOtherKind * by_chance < typical;
  return other_kind ? own : std::max(own, std::min(typical, by_chance));
}

double noise_allowance(const Sums& sums) {
  return (kNoiseFactor + (6 / std::sqrt(sums.count))) * sums.mean_of(&Sums::noise);
}

class Limits {
 public:
  Limits(const Tally& tally, const Evidence& evidence, const Leeway& leeway)
      : tally_(&tally),
        leeway_(leeway),
        coarse_(coarse_limits(leeway.arithmetic)),
        is_squashed_(evidence.theirs.squashing != Squashing::kNone),
        signal_(signal_of(tally.whole)),
        magnitude_(tally.whole.mean_of(&Sums::magnitude)),
        floor_(
            std::max({kOfWholeAtLeast * magnitude_, kApproximationError * std::min(1.0, magnitude_),
                      is_squashed_ ? kSquashingError : 0})) {}

  Ruling apply() const {
    Ruling ruling{.telling = is_telling()};
    ruling.exceeded = !leeway_.tolerance && is_whole_beyond();
    for (std::size_t axis = 0; axis < tally_->by_axis.size() && !ruling.exceeded; ++axis) {
      const std::vector<Sums>& slices = tally_->by_axis[axis];
      const auto beyond =
          std::ranges::find_if(slices, [&](const Sums& slice) { return is_beyond(slice); });
      if (beyond == slices.end()) continue;
      ruling.exceeded = true;
      ruling.where = fmt::format("at index {} of axis {}", beyond - slices.begin(), axis);
    }
    return ruling;
  }

 private:
  bool is_single() const { return leeway_.arithmetic == Arithmetic::kSingle; }

  double slice_signal(const Sums& slice) const {
    return own_or_typical(signal_of(slice), signal_, slice);
  }

  double slice_magnitude(const Sums& slice) const {
    return own_or_typical(slice.mean_of(&Sums::magnitude), magnitude_, slice);
  }

  // An ill-conditioned spot shows in few elements, and in others for another rounding. So a slice
  // gets the whole's peak, unless it is far quieter than the whole.
  double peak_noise_allowance(const Sums& slice) const {
    if (tally_->peak_noise == 0) return 0;
    const double share = slice.mean_of(&Sums::noise) / tally_->whole.mean_of(&Sums::noise);
    return kPeakNoiseFactor * tally_->peak_noise * std::min(1.0, 4 * share);
  }

  double single_limit(const Sums& slice) const {
    const double magnitude = slice_magnitude(slice);
    return std::max({std::clamp(kOfSliceSignal * slice_signal(slice), kOfSliceAtLeast * magnitude,
                                kOfSliceAtMost * magnitude),
                     floor_, peak_noise_allowance(slice)});
  }

  // A value near 0 is a difference of larger ones, and carries their rounding.
  double coarse_limit(const Sums& sums, double of_signal) const {
    constexpr double kMostCancelled = 100;
    const double own = slice_magnitude(sums);
    const double limit = std::max({of_signal, noise_allowance(sums), floor_});
    if (kMostCancelled * own < magnitude_) return std::max(limit, coarse_.of_magnitude * own);
    // Among thousands of short slices, some hold a few errors as large as the noise's peak.
    const double spikes = 2 * tally_->peak_noise / std::sqrt(sums.count);
    return std::max({limit, spikes, coarse_.of_magnitude * std::max(own, magnitude_ / 4)});
  }

  double whole_limit() const {
    return coarse_limit(tally_->whole, std::min(coarse_.of_whole_signal * signal_,
                                                kOfMagnitudeAtMost * magnitude_));
  }

  // The user's limit is on the whole, in which a slice of another kind has no weight.
  bool is_hidden_from_tolerance(const Sums& slice) const {
    const double magnitude = slice_magnitude(slice);
    return !is_squashed_ && kOtherKind * magnitude < magnitude_ && signal_of(slice) > 0 &&
           slice.mean_of(&Sums::error) >
               std::max({*leeway_.tolerance * magnitude,
                         kRequantizedLimits.of_slice_signal * signal_of(slice), floor_});
  }

  bool is_beyond(const Sums& slice) const {
    if (slice.error == 0) return false;
    if (leeway_.tolerance) return is_hidden_from_tolerance(slice);
    if (is_single()) return slice.peak_error > single_limit(slice);
    const double usual = signal_ > 0 ? tally_->whole.mean_of(&Sums::error) / signal_ : 0;
    const double share =
        std::clamp(kStandingOut * usual, coarse_.of_lone_slice_signal, coarse_.of_slice_signal);
    // A slice of few elements has an uncertain mean, and there may be thousands of them.
    const double luck = 1 + (8 / (slice.count * slice.count));
    return slice.mean_of(&Sums::error) > coarse_limit(slice, luck * share * slice_signal(slice));
  }

  bool is_sample_beyond(const Sums& sample) const {
    if (sample.error == 0) return false;
    if (is_single()) return is_beyond(sample);
    const double signal = std::max(signal_of(sample), signal_) * (1 + (4 / sample.count));
    const double magnitude =
        std::max(sample.mean_of(&Sums::magnitude), magnitude_) * (1 + (32 / sample.count));
    return sample.mean_of(&Sums::error) >
           coarse_limit(sample, std::min(coarse_.of_slice_signal * signal,
                                         kOfSampleMagnitudeAtMost * magnitude));
  }

  bool is_whole_beyond() const {
    if (tally_->whole.error == 0) return false;
    return (!is_single() && tally_->whole.mean_of(&Sums::error) > whole_limit()) ||
           std::ranges::any_of(tally_->by_sample,
                               [&](const Sums& sample) { return is_sample_beyond(sample); });
  }

  bool is_telling() const {
    const Sums& whole = tally_->whole;
    if (whole.stale == 0) return false;
    if (is_single()) {
      const auto tells = [&](const Sums& slice) {
        return slice.stale > 0 &&
               slice.mean_of(&Sums::stale) > kTellingFactor * single_limit(slice);
      };
      return tells(whole) || std::ranges::any_of(tally_->by_axis, [&](const auto& slices) {
               return std::ranges::any_of(slices, tells);
             });
    }
    // A tensor that moves by a step or two, or for one input alone, hides too much.
    const auto moved =
        std::ranges::count_if(tally_->by_sample, [](const Sums& s) { return s.stale > 0; });
    return whole.mean_of(&Sums::stale) > 1.25 * whole_limit() && 4 * whole.stale > whole.movement &&
           moved >= std::min<std::ptrdiff_t>(3, std::ssize(tally_->by_sample));
  }

  const Tally* tally_;
  Leeway leeway_;
  CoarseLimits coarse_;
  bool is_squashed_;
  double signal_;
  double magnitude_;
  double floor_;
};

double epsilon_in(const Tensors& tensors) {
  return is_float(tensors.front()->type) ? epsilon_of(tensors.front()->type) : 0;
}

}  // namespace

std::vector<Ruler> rulers_for(const Evidence& evidence, const Spread& spread,
                              const Leeway& leeway) {
  const bool coarse = leeway.arithmetic != Arithmetic::kSingle;
  const double step = std::max(evidence.ours.step, evidence.theirs.step);
  const double stored = std::max(epsilon_in(evidence.actual), epsilon_in(evidence.reference));
  const double epsilon =
      std::max(coarse ? coarse_limits(leeway.arithmetic).epsilon : kOfElement, stored);
  const Ruler plain{.absolute_slack = step, .relative_slack = epsilon, .coarse = coarse};
  if (std::isfinite(spread.outsize)) {  // Outsize elements are judged among themselves.
    std::vector<Ruler> rulers(2, plain);
    rulers.front().magnitudes.high = rulers.back().magnitudes.low = spread.outsize;
    return rulers;
  }
  const Squashing squashing = evidence.theirs.squashing;
  if (squashing == Squashing::kNone || spread.range.low < 0 || spread.range.high > 1 ||
      leeway.tolerance)
    return {plain};

  const bool exact_tail = squashing == Squashing::kSoftmax &&
                          leeway.arithmetic != Arithmetic::kHalf &&
                          stored <= epsilon_of(ElementType::kF32);
  Ruler logits = plain;
  logits.logit_floors = {std::max(2 * step, exact_tail ? kSoftmaxFloor : kLogitFloor),
                         std::max({2 * step, 4 * epsilon, kLogitFloor})};
  if (coarse) return {logits};
  return exact_tail ? std::vector{plain, logits} : std::vector{plain};
}

Ruling apply_limits(const Tally& tally, const Evidence& evidence, const Leeway& leeway) {
  return Limits(tally, evidence, leeway).apply();
}

}  // namespace nnlap::verify
