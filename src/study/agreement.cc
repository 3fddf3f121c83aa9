#include "study/agreement.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "tensor/convert.h"

namespace nnlap {
namespace {

// Full-precision floats are judged by their worst element, against the output's largest.
constexpr double kFloatLimit = 1e-3;
constexpr double kFloatFloor = 1e-6;

// Coarser arithmetic is judged by the whole output's relative error, since one rounding early in
// a network can move a few elements far.
constexpr double kHalfLimit = 0.05;
constexpr double kBrainFloatLimit = 0.15;
constexpr double kQuantizedLimit = 0.25;
constexpr double kHarmlessSteps = 3;

// Near a tie, an error of a few steps in a logit moves a probability by a third of its range. So
// quantised probabilities may also pass by their logarithms, with the smallest held to a floor.
constexpr double kLogitLimit = 1.5;
constexpr double kProbabilityFloor = 1.0 / 64;

// An integer cut from a float, such as a mask, flips wherever the float was at the threshold.
constexpr double kBorderlineShare = 0.01;

constexpr std::int64_t kTopFew = 5;

// One row of classes for each item, or each token, of a batch.
bool may_be_scores(const Shape& shape) {
  const auto long_axes = std::ranges::count_if(shape, [](std::int64_t size) { return size != 1; });
  return !shape.empty() && shape.back() > 1 && element_count(shape) > 0 &&
         (shape.size() <= 3 || long_axes == 1);
}

bool is_close(const Closeness& closeness, bool in_steps, ElementType type, const Leeway& leeway) {
  const auto uses = [&](ElementType coarse) {
    return type == coarse || leeway.float_type == coarse;
  };
  if (closeness.unequal == 0) return true;
  if (closeness.unmatched_non_finite != 0 || (!in_steps && !is_float(type))) return false;
  if (closeness.max_error <= (in_steps ? kHarmlessSteps : kFloatFloor)) return true;
  if (in_steps || leeway.quantized) return closeness.relative_error <= kQuantizedLimit;
  if (uses(ElementType::kBF16)) return closeness.relative_error <= kBrainFloatLimit;
  if (uses(ElementType::kF16)) return closeness.relative_error <= kHalfLimit;
  return closeness.max_error <= kFloatLimit * closeness.reference_peak;
}

bool are_close_probabilities(const TensorView& actual, const TensorView& reference,
                             const TensorSpec& spec) {
  const Quantization scheme =
      spec.quantization.value_or(Quantization{is_float(actual.type) ? 1 : 1.0 / 256});
  const auto probability = [&](const TensorView& tensor, std::int64_t index) {
    return scheme.scale * static_cast<double>(number_at(tensor, index) - scheme.zero_point);
  };
  for (std::int64_t i = 0, count = actual.count(); i < count; ++i) {
    const auto [low, high] = std::minmax({probability(actual, i), probability(reference, i)});
    if (low < 0 || high > 1 ||
        std::log((high + kProbabilityFloor) / (low + kProbabilityFloor)) > kLogitLimit)
      return false;
  }
  return true;
}

std::string describe_difference(const Closeness& closeness, bool in_steps,
                                const TensorView& actual) {
  if (closeness.unmatched_non_finite != 0) {
    return fmt::format("{} of {} are NaN or infinite on one side only",
                       closeness.unmatched_non_finite, count_of(actual.count(), "element"));
  }
  if (!in_steps && !is_float(actual.type)) {
    return fmt::format("{} of {} differ", closeness.unequal, count_of(actual.count(), "element"));
  }
  return fmt::format("largest error {:.3g}{} at {}, among values up to {:.3g}; cosine {:.4f}",
                     closeness.max_error, in_steps ? " steps" : "",
                     format_position(actual.shape, closeness.worst_index), closeness.reference_peak,
                     closeness.cosine);
}

OutputAgreement compare(const TensorSpec& spec, const TensorView& actual,
                        const TensorView& reference, const Leeway& leeway) {
  OutputAgreement output{.name = spec.name, .status = Agreement::kDiffers};
  // Engines disagree on whether a lone number has a dimension.
  const bool both_lone = actual.count() == 1 && reference.count() == 1;
  if (actual.type != reference.type || (actual.shape != reference.shape && !both_lone)) {
    output.reason =
        fmt::format("it is {} {}, not {} {}", name_of(actual.type), format_shape(actual.shape),
                    name_of(reference.type), format_shape(reference.shape));
    return output;
  }
  // ONNX's 8-bit outputs carry no scale.
  output.in_steps = is_integer(actual.type) &&
                    (spec.quantization || (leeway.quantized && size_of(actual.type) == 1));
  const auto zero = static_cast<double>(spec.quantization.value_or(Quantization{}).zero_point);
  const Closeness& closeness = output.closeness.emplace(measure_closeness(actual, reference, zero));
  if ((is_float(actual.type) || output.in_steps) && may_be_scores(actual.shape) &&
      actual.shape == reference.shape) {
    output.top = {top_agreement(actual, reference, 1),
                  top_agreement(actual, reference, std::min(kTopFew, actual.shape.back()))};
  }
  const bool magnified = leeway.quantized && leeway.squashed &&
                         closeness.unmatched_non_finite == 0 &&
                         (output.in_steps || is_float(actual.type));
  if (is_close(closeness, output.in_steps, actual.type, leeway) ||
      (magnified && are_close_probabilities(actual, reference, spec))) {
    output.status = Agreement::kPass;
    return output;
  }
  output.reason = describe_difference(closeness, output.in_steps, actual);
  const bool cut_from_float = leeway.float_type && !output.in_steps && !is_float(actual.type);
  if (cut_from_float && static_cast<double>(closeness.unequal) <=
                            kBorderlineShare * static_cast<double>(actual.count())) {
    output.status = Agreement::kUnchecked;
    output.reason += ", which rounding at a threshold can explain";
  }
  return output;
}

}  // namespace

OutputAgreement judge_output(const TensorSpec& spec, const TensorView& actual,
                             const TensorView& reference, const Leeway& leeway) {
  if (kind_of(actual.type) == ElementKind::kOpaque) {
    return {.name = spec.name, .reason = "it is not a plain tensor"};
  }
  if (!leeway.random_source.empty()) {
    return {.name = spec.name, .reason = "it depends on " + leeway.random_source};
  }
  OutputAgreement output = compare(spec, actual, reference, leeway);
  if (output.status == Agreement::kDiffers && !leeway.selecting_source.empty()) {
    output.status = Agreement::kUnchecked;
    output.reason += fmt::format("; a near tie in {} can explain that", leeway.selecting_source);
  }
  return output;
}

void merge_sample(OutputAgreement& whole, const OutputAgreement& next) {
  if (whole.status != Agreement::kDiffers && next.status != Agreement::kUnchecked &&
      next.status != whole.status) {
    std::tie(whole.status, whole.reason, whole.sample) =
        std::tie(next.status, next.reason, next.sample);
  }
  if (whole.closeness && next.closeness) {
    Closeness& worst = *whole.closeness;
    worst.unequal += next.closeness->unequal;
    worst.max_error = std::max(worst.max_error, next.closeness->max_error);
    worst.relative_error = std::max(worst.relative_error, next.closeness->relative_error);
    worst.cosine = std::min(worst.cosine, next.closeness->cosine);
  }
  if (whole.top && next.top) {
    const auto count = static_cast<double>(next.sample + 1);
    whole.top->first += (next.top->first - whole.top->first) / count;
    whole.top->five += (next.top->five - whole.top->five) / count;
  }
}

}  // namespace nnlap
