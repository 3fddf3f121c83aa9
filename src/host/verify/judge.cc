#include "host/verify/judge.h"

#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/verify/comparable.h"
#include "host/verify/limits.h"

namespace nnlap::verify {
namespace {

constexpr std::int64_t kTopFew = 5;

Judgement& leave_unchecked(Judgement& judgement, Doubt doubt, std::string reason) {
  judgement.status = Agreement::kUnchecked;
  judgement.doubt = doubt;
  judgement.reason = std::move(reason);
  return judgement;
}

Judgement& find_different(Judgement& judgement, std::size_t sample, std::string reason) {
  judgement.status = Agreement::kDiffers;
  judgement.sample = sample;
  judgement.reason = std::move(reason);
  return judgement;
}

Judgement& pass_if(bool telling, const Evidence& evidence, Judgement& judgement) {
  judgement.status = Agreement::kPass;
  if (telling) return judgement;
  const bool empty = std::ranges::all_of(
      evidence.reference, [](const HeldTensor& tensor) { return tensor->count() == 0; });
  return leave_unchecked(judgement, Doubt::kStill,
                         empty ? "it is empty for every input that was tried"
                               : "it moves too little from one input to another to show a fault");
}

bool have_one_kind(const Evidence& evidence, const TensorView& a, const TensorView& b) {
  const bool declared_apart = evidence.ours.spec.type != evidence.theirs.spec.type;
  return a.type == b.type ||
         (declared_apart && evidence.ours.is_real(a.type) && evidence.theirs.is_real(b.type));
}

// One row of classes for each item, or each token, of a batch.
bool may_be_scores(const Shape& shape) {
  const auto long_axes = std::ranges::count_if(shape, [](std::int64_t size) { return size != 1; });
  return !shape.empty() && shape.back() > 1 && element_count(shape) > 0 &&
         (shape.size() <= 3 || long_axes == 1);
}

void keep_worst(Closeness& worst, const Closeness& next) {
  worst.unequal += next.unequal;
  worst.compared += next.compared;
  worst.max_error = std::max(worst.max_error, next.max_error);
  worst.reference_peak = std::max(worst.reference_peak, next.reference_peak);
  worst.relative_error = std::max(worst.relative_error, next.relative_error);
  worst.cosine = std::min(worst.cosine, next.cosine);
}

class RealJudge {
 public:
  RealJudge(const Evidence& evidence, const Leeway& leeway)
      : evidence_(&evidence),
        leeway_(leeway),
        spread_(spread_of(evidence.theirs, evidence.reference)),
        in_steps_(is_integer(evidence.actual.front()->type) &&
                  evidence.actual.front()->type == evidence.reference.front()->type) {
    for (std::size_t sample = 0; sample < evidence.actual.size(); ++sample) {
      Closeness& closeness = by_sample_.emplace_back(closeness_of(
          evidence, sample, spread_.outsize, leeway.arithmetic != Arithmetic::kSingle));
      if (!in_steps_) continue;
      closeness.max_error = std::round(closeness.max_error / evidence.theirs.step);
      closeness.reference_peak /= evidence.theirs.step;
    }
  }

  Judgement& judge(Judgement& judgement) const {
    if (const auto sample = worst_by(&Closeness::unmatched_non_finite);
        by_sample_[sample].unmatched_non_finite != 0) {
      return find_different(
          judgement, sample,
          fmt::format("{} of {} are {}", by_sample_[sample].unmatched_non_finite,
                      count_of(evidence_->actual[sample]->count(), "element"), kLoneNanWords));
    }
    add_figures(judgement);
    const std::size_t worst = worst_by(&Closeness::relative_error);
    if (leeway_.tolerance && by_sample_[worst].relative_error > *leeway_.tolerance) {
      return find_different(judgement, worst,
                            fmt::format("its relative error is {:.2g}, beyond --tolerance {:g}",
                                        by_sample_[worst].relative_error, *leeway_.tolerance));
    }
    const Ruling ruling = rule();
    if (ruling.exceeded) return find_different(judgement, worst, describe(worst, ruling.where));
    if (spread_.samples_with_nan == by_sample_.size())
      return leave_unchecked(judgement, Doubt::kNan, "it holds NaN for every input that was tried");
    return pass_if(ruling.telling || is_told_by_shape(judgement), *evidence_, judgement);
  }

 private:
  std::size_t worst_by(auto figure) const {
    return std::ranges::max_element(by_sample_, {}, figure) - by_sample_.begin();
  }

  // Exact values that are not all zero, and whose count follows the input.
  bool is_told_by_shape(const Judgement& judgement) const {
    const auto count_in = [](const HeldTensor& tensor) { return tensor->count(); };
    return leeway_.arithmetic == Arithmetic::kSingle && judgement.closeness &&
           judgement.closeness->reference_peak > 0 && !evidence_->foils.empty() &&
           !std::ranges::equal(evidence_->reference, evidence_->foils, {}, count_in, count_in);
  }

  Ruling rule() const {
    bool telling = false;
    for (const Ruler& ruler : rulers_for(*evidence_, spread_, leeway_)) {
      Ruling ruling = apply_limits(take_tally(*evidence_, ruler), *evidence_, leeway_);
      if (ruling.exceeded) return ruling;
      telling |= ruling.telling;
    }
    return {.telling = telling};
  }

  void add_figures(Judgement& judgement) const {
    Closeness worst;
    for (const Closeness& closeness : by_sample_) keep_worst(worst, closeness);
    if (worst.compared == 0) return;
    judgement.closeness = worst;
    judgement.in_steps = in_steps_;
    TopAgreement top;
    const auto count = static_cast<double>(by_sample_.size());
    for (std::size_t sample = 0; sample < by_sample_.size(); ++sample) {
      const TensorView& actual = evidence_->actual[sample].view();
      const TensorView& reference = evidence_->reference[sample].view();
      if (!may_be_scores(actual.shape)) return;
      top.first += top_agreement(actual, reference, 1) / count;
      top.five += top_agreement(actual, reference, std::min(kTopFew, actual.shape.back())) / count;
    }
    judgement.top = top;
  }

  std::string describe(std::size_t sample, const std::string& where) const {
    const Closeness& closeness = by_sample_[sample];
    return fmt::format("{}largest error {:.3g}{} at {}, among values up to {:.3g}; cosine {:.4f}",
                       where.empty() ? "" : fmt::format("the values {} are off; ", where),
                       closeness.max_error, in_steps_ ? " steps" : "",
                       format_position(evidence_->actual[sample]->shape, closeness.worst_index),
                       closeness.reference_peak, closeness.cosine);
  }

  const Evidence* evidence_;
  Leeway leeway_;
  Spread spread_;
  bool in_steps_;
  std::vector<Closeness> by_sample_;
};

// Labels must be equal, unless the reference changes as many of its own when it is dithered.
Judgement& judge_labels(const Evidence& evidence, Judgement& judgement) {
  constexpr std::int64_t kOfDithered = 2;
  const auto count_changes = [&](const Tensors& others) {
    std::vector<std::int64_t> changes;
    for (const HeldTensor& other : others)
      changes.push_back(count_unequal(other.view(), evidence.reference[changes.size()].view()));
    return changes;
  };
  const auto total = [](const auto& changes) {
    return std::reduce(changes.begin(), changes.end());
  };
  const auto errors = count_changes(evidence.actual);
  const std::int64_t limit = kOfDithered * total(count_changes(evidence.dithered));

  Closeness& closeness = judgement.closeness.emplace();
  for (std::size_t sample = 0; sample < errors.size(); ++sample) {
    if (errors[sample] != 0 && evidence.actual[sample]->type != ElementType::kString)
      keep_worst(closeness, closeness_of(evidence, sample, Spread{}.outsize, false));
  }
  closeness.unequal = total(errors);
  if (closeness.unequal <= limit) {
    const bool telling = total(count_changes(evidence.foils)) > kOfDithered * limit;
    if (evidence.reference.front()->count() == 0 && !telling) judgement.closeness.reset();
    return pass_if(telling, evidence, judgement);
  }
  const std::size_t worst = std::ranges::max_element(errors) - errors.begin();
  return find_different(judgement, worst,
                        fmt::format("{} of {} differ", errors[worst],
                                    count_of(evidence.actual[worst]->count(), "element")));
}

}  // namespace

void Judgement::adopt_verdict(const Judgement& other) {
  std::tie(status, reason, sample, doubt, through) =
      std::tie(other.status, other.reason, other.sample, other.doubt, other.through);
}

void Judgement::merge_verdict(const Judgement& next) {
  if (differs() || (passes() && !next.differs())) return;
  if (next.status != Agreement::kUnchecked || doubt != Doubt::kNan) adopt_verdict(next);
}

void Judgement::merge_figures(const Judgement& next) {
  if (samples == 0) {
    std::tie(closeness, in_steps, top) = std::tie(next.closeness, next.in_steps, next.top);
  } else if (closeness && next.closeness) {
    keep_worst(*closeness, *next.closeness);
  } else if (next.differs() && !next.closeness) {
    closeness.reset();  // The other batches' figures would speak for a sample that has none.
    top.reset();
  }
  samples += next.samples;
  if (!top || !next.top) return;
  const double weight = static_cast<double>(next.samples) / static_cast<double>(samples);
  top->first = std::lerp(top->first, next.top->first, weight);
  top->five = std::lerp(top->five, next.top->five, weight);
}

Judgement judge(const Evidence& evidence, const Leeway& leeway) {
  Judgement judgement{{.name = evidence.ours.spec.name}, Doubt::kNone, evidence.actual.size()};
  const ElementType type = evidence.actual.front()->type;
  if (kind_of(type) == ElementKind::kOpaque)
    return leave_unchecked(judgement, Doubt::kInherent, "it is not a plain tensor");
  for (std::size_t sample = 0; sample < evidence.actual.size(); ++sample) {
    const TensorView& actual = evidence.actual[sample].view();
    const TensorView& reference = evidence.reference[sample].view();
    if (have_one_kind(evidence, actual, reference) && have_one_shape(actual, reference)) continue;
    return find_different(
        judgement, sample,
        fmt::format("it is {} {}, not {} {}", name_of(actual.type), format_shape(actual.shape),
                    name_of(reference.type), format_shape(reference.shape)));
  }
  judgement.is_real = evidence.theirs.is_real(evidence.reference.front()->type);
  if (!judgement.is_real) return judge_labels(evidence, judgement);
  return RealJudge(evidence, leeway).judge(judgement);
}

}  // namespace nnlap::verify
