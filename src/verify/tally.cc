#include "verify/tally.h"

#include <cmath>

namespace nnlap::verify {
namespace {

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
    Sums row_sums;
    std::int64_t column = 0;
    for_each_stretch(reference.count(), [&](std::int64_t first, std::int64_t count) {
      read_stretch(sample, first, count);
      for (std::int64_t i = 0; i < count; ++i) {
        const Sums sums = measure(i);
        row_sums.add(sums);
        if (row > 1) tally_.by_axis[inner][column % kMostSlices].add(sums);
        if (++column < row) continue;
        add_row(reference.shape, inner, (first + i) / row, std::exchange(row_sums, {}));
        column = 0;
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

  void read_stretch(std::size_t sample, std::int64_t first, std::int64_t count) {
    const Evidence& evidence = *evidence_;
    actual_.resize(count);
    reference_.resize(count);
    evidence.ours.read(evidence.actual[sample].view(), first, actual_);
    evidence.theirs.read(evidence.reference[sample].view(), first, reference_);
    // Where another run's tensor is shorter, it tells nothing.
    const auto read_other = [&](const Tensors& others, std::vector<double>& reals) {
      reals = reference_;
      if (others.empty() || others[sample]->count() <= first) return;
      const std::int64_t there = std::min(count, others[sample]->count() - first);
      evidence.theirs.read(others[sample].view(), first, std::span(reals).first(there));
    };
    read_other(evidence.foils, foil_);
    read_other(evidence.dithered, dithered_);
  }

  bool counts(double real) const {
    return std::abs(real) >= ruler_.magnitudes.low && std::abs(real) < ruler_.magnitudes.high;
  }

  double mark(double real) const {
    if (!ruler_.logit_floors) return real;
    const double probability = std::clamp(real, 0.0, 1.0);
    const double beyond = real - probability;
    return std::log((probability + ruler_.logit_floors->low) /
                    (1 - probability + ruler_.logit_floors->high)) +
           (beyond / ruler_.logit_floors->high);
  }

  Sums measure(std::int64_t i) const {
    const double reference = reference_[i];
    if (!counts(reference) || (ruler_.coarse && are_both_masked(actual_[i], reference))) return {};
    const double origin = mark(reference);
    const double slack = ruler_.absolute_slack + (ruler_.relative_slack * std::abs(reference));
    const auto distance = [&](double real, double forgiven) {
      const double excess = std::abs(real - reference) - forgiven;
      if (!std::isfinite(excess) || excess <= 0) return 0.0;
      return std::abs(mark(reference + std::copysign(excess, real - reference)) - origin);
    };
    const double foil = counts(foil_[i]) ? foil_[i] : reference;
    const double movement = distance(foil, 0);
    const double stale = distance(foil, slack);
    const double error = distance(actual_[i], slack);
    const double noise = distance(dithered_[i], ruler_.coarse ? slack : 0);
    return {.count = 1,
            .zeros = reference == 0 ? 1.0 : 0.0,
            .magnitude = origin * origin,
            .movement = movement * movement,
            .error = error * error,
            .stale = stale * stale,
            .noise = noise * noise,
            .peak_error = error,
            .peak_noise = noise};
  }

  const Evidence* evidence_;
  Ruler ruler_;
  Tally tally_;
  std::vector<double> actual_;
  std::vector<double> reference_;
  std::vector<double> foil_;
  std::vector<double> dithered_;
};

}  // namespace

void Sums::add(const Sums& more) {
  count += more.count;
  zeros += more.zeros;
  magnitude += more.magnitude;
  movement += more.movement;
  error += more.error;
  stale += more.stale;
  noise += more.noise;
  peak_error = std::max(peak_error, more.peak_error);
  peak_noise = std::max(peak_noise, more.peak_noise);
}

double Sums::mean_of(double Sums::* squares) const {
  return count == 0 ? 0 : std::sqrt(this->*squares / count);
}

Tally take_tally(const Evidence& evidence, const Ruler& ruler) {
  return Tallier(evidence, ruler).take();
}

}  // namespace nnlap::verify
