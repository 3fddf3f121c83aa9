#include "host/verify/tally.h"

#include <cmath>
#include <functional>

namespace nnlap::verify {
namespace {

using Reals = std::vector<double>;

class Tallier {
 public:
  Tallier(const Evidence& evidence, const Ruler& ruler) : evidence_(&evidence), ruler_(ruler) {}

  Tally take() && {
    for (std::size_t sample = 0; sample < evidence_->reference.size(); ++sample) {
      tally_.by_sample.emplace_back();
      if (evidence_->reference[sample]->count() != 0) add_sample(sample);
      tally_.whole.add(tally_.by_sample.back());
    }
    return std::move(tally_);
  }

 private:
  void add_sample(std::size_t sample) {
    const TensorView& reference = evidence_->reference[sample].view();
    const std::size_t inner = make_room(reference.shape);
    const std::int64_t row = reference.shape.empty() ? 1 : reference.shape[inner];
    for_each_stretch(reference.count(), [&](std::int64_t first, std::int64_t count) {
      measure_stretch(sample, first, count);
      // A stretch is added a piece of a row at a time.
      for (std::int64_t done = 0; done < count;) {
        const std::int64_t column = (first + done) % row;
        const std::int64_t slice = column % kMostSlices;
        const std::int64_t length = std::min({count - done, row - column, kMostSlices - slice});
        Sums piece;
        for (std::int64_t i = 0; i < length; ++i) {
          const Sums sums = sums_at(done + i);
          piece.add(sums);
          if (row > 1) tally_.by_axis[inner][slice + i].add(sums);
        }
        add_row(reference.shape, inner, (first + done) / row, piece);
        done += length;
      }
    });
  }

  // Returns the last axis that has more than one element.
  std::size_t make_room(const Shape& shape) {
    auto& axes = tally_.by_axis;
    axes.resize(std::max(axes.size(), shape.size()));
    std::size_t inner = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      axes[axis].resize(std::max(std::ssize(axes[axis]), std::min(shape[axis], kMostSlices)));
      inner = axis;
    }
    return inner;
  }

  void add_row(const Shape& shape, std::size_t inner, std::int64_t row, const Sums& sums) {
    tally_.by_sample.back().add(sums);
    for (std::size_t axis = inner; axis-- > 0;) {
      if (shape[axis] == 1) continue;
      tally_.by_axis[axis][row % shape[axis] % kMostSlices].add(sums);
      row /= shape[axis];
    }
  }

  bool counts(double real) const {
    return std::abs(real) >= ruler_.magnitudes.low && std::abs(real) < ruler_.magnitudes.high;
  }

  // Where another run's tensor is shorter, it tells nothing.
  void read_other(const Tensors& others, std::size_t sample, std::int64_t first,
                  Reals& reals) const {
    reals = reference_;
    if (others.empty() || others[sample]->count() <= first) return;
    const std::int64_t there = std::min(std::ssize(reals), others[sample]->count() - first);
    evidence_->theirs.read(others[sample].view(), first, std::span(reals).first(there));
  }

  void measure_stretch(std::size_t sample, std::int64_t first, std::int64_t count) {
    for (Reals* reals : {&reference_, &error_, &weight_}) reals->resize(count);
    evidence_->ours.read(evidence_->actual[sample].view(), first, error_);
    evidence_->theirs.read(evidence_->reference[sample].view(), first, reference_);
    read_other(evidence_->foils, sample, first, movement_);
    read_other(evidence_->dithered, sample, first, noise_);
    for (std::int64_t i = 0; i < count; ++i) {
      const bool masked = ruler_.coarse && are_both_masked(error_[i], reference_[i]);
      weight_[i] = counts(reference_[i]) && !masked ? 1 : 0;
      if (weight_[i] == 0) reference_[i] = error_[i] = movement_[i] = noise_[i] = 0;
      if (!counts(movement_[i])) movement_[i] = reference_[i];
    }
    origin_ = reference_;
    if (ruler_.logit_floors) std::ranges::transform(reference_, origin_.begin(), logit());
    stale_ = movement_;
    turn_into_distances(movement_, false);
    turn_into_distances(stale_, true);
    turn_into_distances(error_, true);
    turn_into_distances(noise_, ruler_.coarse);
    if (!evidence_->dithered.empty())
      tally_.peak_noise =
          std::max(tally_.peak_noise,
                   std::abs(std::ranges::max(noise_, {}, [](double d) { return std::abs(d); })));
  }

  // What is no probability at all stands far from any that is.
  std::function<double(double)> logit() const {
    return [floors = *ruler_.logit_floors](double real) {
      const double probability = std::clamp(real, 0.0, 1.0);
      return std::log((probability + floors.low) / (1 - probability + floors.high)) +
             ((real - probability) / floors.high);
    };
  }

  void turn_into_distances(Reals& reals, bool with_slack) const {
    const double absolute = with_slack ? ruler_.absolute_slack : 0;
    const double relative = with_slack ? ruler_.relative_slack : 0;
    for (std::size_t i = 0; i < reals.size(); ++i) {
      const double gap = reals[i] - reference_[i];
      const double excess = std::abs(gap) - absolute - (relative * std::abs(reference_[i]));
      const double finite = excess < HUGE_VAL ? excess : 0;
      reals[i] = std::copysign(finite > 0 ? finite : 0, gap);
    }
    if (!ruler_.logit_floors) return;
    const auto to_logit = logit();
    for (std::size_t i = 0; i < reals.size(); ++i) {
      if (reals[i] != 0) reals[i] = to_logit(reference_[i] + reals[i]) - origin_[i];
    }
  }

  Sums sums_at(std::int64_t i) const {
    return {.count = weight_[i],
            .zeros = weight_[i] * static_cast<double>(reference_[i] == 0),
            .magnitude = weight_[i] * origin_[i] * origin_[i],
            .movement = movement_[i] * movement_[i],
            .error = error_[i] * error_[i],
            .stale = stale_[i] * stale_[i],
            .noise = noise_[i] * noise_[i],
            .peak_error = std::abs(error_[i])};
  }

  const Evidence* evidence_;
  Ruler ruler_;
  Tally tally_;

  // Of the stretch in hand. The last four are signed distances from the reference.
  Reals reference_;
  Reals weight_;  // 0 for an element that is left out.
  Reals origin_;  // The reference, as a logit if distances are between those.
  Reals movement_;
  Reals error_;
  Reals stale_;
  Reals noise_;
};

}  // namespace

double Sums::mean_of(double Sums::* squares) const {
  return count == 0 ? 0 : std::sqrt(this->*squares / count);
}

Tally take_tally(const Evidence& evidence, const Ruler& ruler) {
  return Tallier(evidence, ruler).take();
}

}  // namespace nnlap::verify
