#include "report/phrases.h"

#include <algorithm>

#include "base/text.h"

namespace nnlap {
namespace {

// Over the outputs that passed.
std::string describe_closeness(std::span<const OutputAgreement> outputs) {
  const OutputAgreement* furthest = nullptr;
  double largest = 0;
  for (const OutputAgreement& output : outputs) {
    if (output.status != Agreement::kPass || !output.closeness || output.closeness->unequal == 0)
      continue;
    if (output.closeness->relative_error < largest) continue;
    largest = output.closeness->relative_error;
    furthest = &output;
  }
  if (furthest == nullptr || !furthest->closeness) return "identical";
  const double error = furthest->closeness->max_error;
  if (!furthest->in_steps) return fmt::format("largest error {:.2g}", error);
  return "largest error " + count_of(static_cast<std::int64_t>(error), "step");
}

}  // namespace

std::string describe(const BackendRecord& backend) {
  BackendSpec shown = backend.spec;
  shown.threads.reset();
  shown.precision.reset();
  std::string text = shown.text();
  if (!backend.engine.version.empty()) text += " " + backend.engine.version;
  if (backend.settings)
    text +=
        fmt::format(", {}, {}", count_of(backend.settings->threads, "thread"), backend.precision);
  return text;
}

std::string describe(const Check& check) {
  if (check.status == Agreement::kUnchecked) return "unchecked: " + check.reason;
  if (check.status == Agreement::kDiffers) return "differs from " + check.against;
  std::string text =
      fmt::format("pass against {}: {}", check.against, describe_closeness(check.outputs));
  const auto unchecked =
      std::ranges::count(check.outputs, Agreement::kUnchecked, &OutputAgreement::status);
  if (unchecked != 0)
    text += fmt::format("; {} of {} outputs unchecked", unchecked, check.outputs.size());
  return text;
}

std::string describe(const OutputExpectation& output, std::size_t samples) {
  std::string text = fmt::format("output '{}': ", output.name);
  if (!output.problem.empty()) return text + output.problem;
  text += output.met() ? "as expected"
                       : fmt::format("{} of {} outside atol {:.3g}, rtol {:.3g}", output.mismatches,
                                     count_of(output.elements, "element"),
                                     output.tolerance.absolute, output.tolerance.relative);
  if (!output.worst || output.worst->error == 0) return text + ", exactly";
  const WorstElement& worst = *output.worst;
  return text + fmt::format("; worst at {}{}: {}, expected {}", worst.position,
                            samples > 1 ? fmt::format(" of sample {}", worst.sample) : "",
                            worst.actual, worst.expected);
}

std::string describe_shapes(std::span<const TensorRecord> tensors) {
  constexpr std::ptrdiff_t kMostRepeats = 2;
  std::vector<std::string> pieces;
  for (auto first = tensors.begin(); first != tensors.end();) {
    const auto end = std::find_if(first, tensors.end(), [&](const TensorRecord& other) {
      return other.shape != first->shape;
    });
    const bool many = end - first > kMostRepeats;
    pieces.push_back((many ? fmt::format("{} × ", end - first) : "") + format_shape(first->shape));
    first = many ? end : first + 1;
  }
  return join(pieces);
}

std::string row_label(const Result& result, std::span<const Result> sweep) {
  std::vector<TensorRecord> telling;
  for (std::size_t i = 0; i < result.inputs.size(); ++i) {
    const auto differs = [&](const Result& other) {
      return i < other.inputs.size() && other.inputs[i].shape != result.inputs[i].shape;
    };
    if (std::ranges::any_of(sweep, differs)) telling.push_back(result.inputs[i]);
  }
  if (result.inputs.empty()) return fmt::format("row {}", &result - sweep.data() + 1);
  return describe_shapes(telling.empty() ? result.inputs : telling);
}

}  // namespace nnlap
