#include "host/report/text/phrases.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "host/history/cells.h"
#include "host/report/text/assumptions.h"
#include "host/report/text/units.h"
#include "host/report/text/width.h"
#include "host/result/findings.h"

namespace nnlap {
namespace {

std::string describe_engine(BackendSpec spec, const EngineIdentity& engine) {
  spec.threads.reset();
  spec.precision.reset();
  return engine.version.empty() ? spec.text() : spec.text() + " " + engine.version;
}

std::string describe_plan(const PlanRecord& plan) {
  std::vector<std::string> engines;
  for (const SegmentRecord& segment : plan.segments) {
    std::string engine = describe_engine(segment.backend, segment.engine);
    if (std::ranges::count(engines, engine) == 0) engines.push_back(std::move(engine));
  }
  return fmt::format("{} ({} plan of {})", join(engines, " + "), name_of(plan.placement.executor),
                     count_of(std::ssize(plan.segments), "segment"));
}

// Over the outputs that passed.
std::string describe_closeness(std::span<const OutputAgreement> outputs) {
  const OutputAgreement* furthest = nullptr;
  double largest = 0;
  for (const OutputAgreement& output : outputs) {
    if (output.status != Agreement::kPass || !output.through.empty() || !output.closeness ||
        output.closeness->unequal == 0)
      continue;
    if (output.closeness->relative_error < largest) continue;
    largest = output.closeness->relative_error;
    furthest = &output;
  }
  if (furthest == nullptr || !furthest->closeness) return "identical";
  const double error = furthest->closeness->max_error;
  if (!furthest->in_steps) return fmt::format("largest error {:.2g}", error);
  return "largest error " + format_steps(error);
}

std::string generation_label(const Result& result, std::span<const Result> sweep) {
  const GenerationSetting& setting = result.generation->setting;
  const auto is_swept = [&](std::int64_t GenerationSetting::* field) {
    return std::ranges::any_of(sweep, [&](const Result& other) {
      return other.generation && other.generation->setting.*field != setting.*field;
    });
  };
  std::string label = result.label;
  if (is_swept(&GenerationSetting::depth)) label += fmt::format(" at depth {}", setting.depth);
  if (is_swept(&GenerationSetting::prompt_tokens))
    label += fmt::format(" with a prompt of {}", setting.prompt_tokens);
  return label;
}

}  // namespace

std::string describe(const BackendRecord& backend) {
  std::string text =
      backend.plan ? describe_plan(*backend.plan) : describe_engine(backend.spec, backend.engine);
  if (backend.settings)
    text +=
        fmt::format(", {}, {}", count_of(backend.settings->threads, "thread"), backend.precision);
  return text;
}

std::string describe(const Adapter& adapter) {
  return adapter.name + (adapter.software ? " (SOFTWARE)" : "");
}

std::string describe_check(const Result& result) {
  const Check& check = result.check;
  if (check.is_reference && check.status == Agreement::kPass)
    return "it is the reference, and agrees with " + check.against;
  if (check.status == Agreement::kUnchecked) return "unchecked: " + check.reason;
  if (check.status == Agreement::kDiffers) return "differs from " + check.against;
  std::string text = "pass against " + check.against;
  if (result.generation || check.outputs.empty()) return text;
  if (const auto& accuracy = result.accuracy; accuracy && accuracy->budget &&
                                              accuracy->budget->status == BudgetStatus::kMet &&
                                              accuracy->original != result.label)
    return text + ", by the accuracy budget";
  const auto indirect = std::ranges::find_if(
      check.outputs, [](const OutputAgreement& output) { return !output.through.empty(); });
  text += indirect != check.outputs.end() ? ", from " + indirect->through
                                          : ": " + describe_closeness(check.outputs);
  if (check.samples > 1) text += fmt::format(", over {} samples", check.samples);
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
  std::vector<std::string> shapes;
  for (const TensorRecord& tensor : tensors) shapes.push_back(format_shape(tensor.shape));
  return shapes_in_brief(shapes);
}

std::string describe(const GenerationSetting& setting) {
  std::vector<std::string> parts;
  if (setting.depth > 0) parts.push_back(fmt::format("depth {}", setting.depth));
  if (setting.prompt_tokens > 0)
    parts.push_back(fmt::format("prompt of {}", setting.prompt_tokens));
  parts.push_back(count_of(setting.new_tokens, "new token"));
  return join(parts);
}

std::string row_label(const Result& result, std::span<const Result> sweep) {
  if (result.generation) return generation_label(result, sweep);
  if (!is_shape_sweep(sweep)) return result.label;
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

std::string describe(const DeviceInfo& device) {
  std::vector<std::string> parts{
      device.name == "local" ? "" : device.name,
      device.model,
      describe_processor(device),
      fmt::format("{} {}", device.cpus.size() == 1 ? "CPU" : "CPUs", format_cpus(device.cpus)),
      device.runs_linux_build ? "Linux build" : "",
      device.fixed_performance ? "fixed performance" : ""};
  std::erase(parts, "");
  return join(parts);
}

std::string describe_processor(const DeviceInfo& device) {
  if (!device.soc.empty()) return device.soc;
  return device.cpu.empty() ? device.architecture : device.cpu;
}

std::string describe(const RatioEstimate& estimate) {
  // Near 1, the third decimal can decide a verdict.
  const bool close = std::abs(estimate.ratio - 1) < 0.1;
  const auto number = [&](double ratio) {
    return close ? fmt::format("{:.3f}", ratio) : format_number(ratio);
  };
  if (!estimate.interval) return number(estimate.ratio) + "×";
  // Two or three rounds can give an interval of many digits, which says only that more are needed.
  constexpr double kWidest = 1000;
  if (estimate.interval->high > kWidest * estimate.interval->low)
    return number(estimate.ratio) + "× (very uncertain)";
  return fmt::format("{}× ({} to {})", number(estimate.ratio), number(estimate.interval->low),
                     number(estimate.interval->high));
}

void write_title(Page& page, const Result& result, bool with_shapes) {
  page.add(result.model.path, Tone::kStrong);
  if (!result.model.signature.empty()) page.add(fmt::format(" ({})", result.model.signature));
  page.add(" on ").add(describe(result.backend), Tone::kStrong);
  if (const std::string& refuser = result.backend.in_place_of; !refuser.empty())
    page.add(fmt::format(" ({} refuses the model)", refuser));
  if (with_shapes && !result.inputs.empty()) page.add(", input " + describe_shapes(result.inputs));
  if (result.reshaped) page.add(", reshaped after preparing");
  if (!result.scenario.is_plain()) page.add(", ").add(describe(result.scenario), Tone::kStrong);
  page.line(describe_assumptions(result, with_shapes), Tone::kCaution);
}

bool is_shape_sweep(std::span<const Result> results) {
  return std::ranges::all_of(results, [&](const Result& result) {
    return !result.generation && result.label == results.front().label;
  });
}

std::string last_characters(const std::string& name, std::size_t most) {
  return display_width(name) <= most ? name : "…" + std::string(end_within(name, most - 1));
}

std::string describe(Verdict verdict, const RatioEstimate& estimate) {
  const auto bound = bound_of(estimate);
  if (verdict != Verdict::kUndecided || !bound || *bound > 1) return std::string(name_of(verdict));
  // In binary, 1.03 - 1 is a little over 3%, which must not be rounded up to 4%.
  constexpr double kRounding = 1e-9;
  return fmt::format("{}, within {:.0f}%", name_of(verdict),
                     std::max(1.0, std::ceil((100 * *bound) - kRounding)));
}

std::string in_words(const RatioEstimate& estimate) {
  const Verdict verdict = estimate.verdict();
  if (verdict == Verdict::kSame || verdict == Verdict::kUndecided)
    return describe(verdict, estimate);
  if (estimate.ratio >= 2 || estimate.ratio <= 0.5) return std::string(name_of(verdict));
  return fmt::format("{:.0f}% {}", 100 * std::abs(estimate.ratio - 1), name_of(verdict));
}

std::string describe_absence(const Result& result,
                             std::span<const std::vector<std::string>> rows_above) {
  if (!result.error) return std::string(name_of(result.status));
  const std::string_view message = result.error->message();
  std::string cause = "failed: " + (result.error->fault() == Fault::kEngine ? on_one_line(message)
                                                                            : std::string(message));
  const auto same =
      std::ranges::find_if(rows_above, [&](const auto& row) { return row.back() == cause; });
  return same == rows_above.end() ? cause : "failed, for the same reason as " + same->front();
}

std::string describe(const Scenario& scenario) {
  std::vector<std::string> pieces;
  if (scenario.cold_start) pieces.emplace_back("cold start");
  if (scenario.streams) pieces.push_back(count_of(*scenario.streams, "stream"));
  if (scenario.rate) pieces.push_back(fmt::format("{:g} runs a second", *scenario.rate));
  if (scenario.delay) pieces.push_back(format_time(*scenario.delay) + " between runs");
  if (scenario.sustained) pieces.push_back("sustained for " + format_time(*scenario.sustained));
  return join(pieces);
}

}  // namespace nnlap
