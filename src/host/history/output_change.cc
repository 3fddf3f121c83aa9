#include "host/history/output_change.h"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "host/history/circumstances.h"
#include "host/history/generation_change.h"

namespace nnlap {
namespace {

// As shares of an output's length. Another processor or engine version rounds in another order,
// which moves the outputs of a quantised model, or of one in half precision, far more.
constexpr double kFullPrecisionChange = 3e-4;
constexpr double kCoarseChange = 0.5;

double relative_change(const OutputPrint& before, const OutputPrint& after) {
  const double squares =
      std::transform_reduce(before.sums.begin(), before.sums.end(), after.sums.begin(), 0.0,
                            std::plus(), [](double a, double b) { return (a - b) * (a - b); });
  // The sums' signs can cancel a change that the lengths show.
  const double distance = std::max(std::sqrt(squares), std::abs(before.length - after.length));
  return distance == 0 ? 0 : distance / std::max(before.length, after.length);
}

class PrintJudge {
 public:
  // A changed file gets no benefit of the doubt, nor does an unchecked run in unchanged conditions.
  PrintJudge(const Result& before, const Result& after)
      : ties_shown_(before.model.hash == after.model.hash &&
                    after.check.status == Agreement::kPass) {
    const auto earlier = circumstances_of(before);
    const auto later = circumstances_of(after);
    const auto changed = [&](const char* what) { return earlier.at(what) != later.at(what); };
    const bool moved =
        before.model.hash == after.model.hash &&
        std::ranges::any_of(std::array{"processor", "engine version", "backend"}, changed);
    if ((ties_shown_ || moved) &&
        (before.backend.precision != "f32" || after.backend.precision != "f32"))
      limit_ = kCoarseChange;
  }

  // Empty if they are the same but for rounding.
  std::string describe_change(const Fingerprint& before, const Fingerprint& after) const {
    if (before.outputs.size() != after.outputs.size()) return "the model has other outputs";
    for (std::size_t i = 0; i < after.outputs.size(); ++i) {
      const OutputPrint& print = after.outputs[i];
      const std::string change = describe_change(counterpart_in(before, after, i), print);
      if (!change.empty()) return fmt::format("output '{}' {}", print.name, change);
    }
    return {};
  }

 private:
  static const OutputPrint& counterpart_in(const Fingerprint& before, const Fingerprint& after,
                                           std::size_t index) {
    const std::string& name = after.outputs[index].name;
    const bool by_name = std::ranges::count(before.outputs, name, &OutputPrint::name) == 1;
    return by_name ? *std::ranges::find(before.outputs, name, &OutputPrint::name)
                   : before.outputs[index];
  }

  std::string describe_change(const OutputPrint& before, const OutputPrint& after) const {
    if (before.hash == after.hash || (after.decided && ties_shown_)) return {};
    if (before.elements != after.elements)
      return fmt::format("has {} elements, not {}", after.elements, before.elements);
    if (before.sums.empty() || before.sums.size() != after.sums.size()) return "has other values";
    const double change = relative_change(before, after);
    return change > limit_ ? fmt::format("moved by about {:.2g} of its size", change) : "";
  }

  bool ties_shown_;  // By the check, which the same model has passed.
  double limit_ = kFullPrecisionChange;
};

std::int64_t nans_in(const Fingerprint& fingerprint) {
  return std::transform_reduce(fingerprint.outputs.begin(), fingerprint.outputs.end(),
                               std::int64_t{0}, std::plus(), std::mem_fn(&OutputPrint::nans));
}

}  // namespace

OutputChange judge_output_change(const CellSide& before, const CellSide& after) {
  using enum OutputChange::Kind;
  if (before.result().generation && after.result().generation)
    return judge_quality_change(before.result(), after.result());
  const std::vector<Fingerprint> old_prints = before.fingerprints();
  const std::vector<Fingerprint> new_prints = after.fingerprints();
  if (old_prints.empty() || new_prints.empty()) {
    return {kNotCompared,
            fmt::format("the {} result has no fingerprint", old_prints.empty() ? "old" : "new")};
  }
  const PrintJudge judge(before.result(), after.result());
  OutputChange change{kNotCompared, "the two ran on other inputs"};
  bool misses_samples = false;
  for (const Fingerprint& later : new_prints) {
    const auto earlier = std::ranges::find(old_prints, later.inputs, &Fingerprint::inputs);
    if (earlier == old_prints.end()) {
      misses_samples |= later.samples > 1 && later.samples == after.result().sample_count;
      continue;
    }
    change.more_nan |= nans_in(later) > nans_in(*earlier);
    if (change.kind == kChanged) continue;
    change.reason = judge.describe_change(*earlier, later);
    change.kind = change.reason.empty() ? kSame : kChanged;
    if (later.outputs.empty()) change = {kNotCompared, "they are random"};
  }
  if (change.kind == kSame && misses_samples)
    return {kNotCompared, "the two ran on other sets of samples", change.more_nan};
  return change;
}

std::string_view name_of(OutputChange::Kind kind) {
  constexpr std::array kNames{"same", "changed", "not_compared"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace nnlap
