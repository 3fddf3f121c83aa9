#include "host/verify/expectation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "host/inputs/given_samples.h"
#include "host/inputs/sample_files.h"

namespace nnlap {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

struct Miss {
  double error = 0;
  double severity = 0;
};

Miss miss_of(Exact actual, Exact expected, Tolerance tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return {};
  if (!std::isfinite(actual) || !std::isfinite(expected)) return {kInfinite, kInfinite};
  const Exact error = std::abs(actual - expected);
  const Exact allowed = tolerance.absolute + (tolerance.relative * std::abs(expected));
  // With no tolerance, any error is a mismatch and the largest is the worst.
  return {static_cast<double>(error),
          static_cast<double>(allowed > 0 ? error / allowed : 2 + error)};
}

std::string incomparability(const TensorView& actual, const TensorView& expected) {
  if (kind_of(actual.type) == ElementKind::kOpaque) return "it is not a plain tensor";
  const auto is_text = [](const TensorView& tensor) { return tensor.type == ElementType::kString; };
  // A list without a shape, or a raw file, can only be compared flat.
  const bool flat = expected.shape.size() <= 1 && expected.count() == actual.count();
  if (is_text(actual) == is_text(expected) && is_float(actual.type) == is_float(expected.type) &&
      (flat || actual.shape == expected.shape)) {
    return {};
  }
  return fmt::format("it is {} {}, but {} {} was expected", name_of(actual.type),
                     format_shape(actual.shape), name_of(expected.type),
                     format_shape(expected.shape));
}

void compare_elements(const TensorView& actual, const TensorView& expected, std::size_t sample,
                      OutputExpectation& output) {
  const bool text = actual.type == ElementType::kString;
  const auto actual_strings = text ? actual.strings() : std::vector<std::string_view>();
  const auto expected_strings = text ? expected.strings() : std::vector<std::string_view>();
  Miss worst{.severity = -1};
  std::int64_t worst_index = 0;
  for (std::int64_t i = 0, count = actual.count(); i < count; ++i) {
    const Miss miss = text
                          ? miss_of(actual_strings[i] == expected_strings[i] ? 0 : 1, 0, {})
                          : miss_of(number_at(actual, i), number_at(expected, i), output.tolerance);
    output.mismatches += miss.severity > 1 ? 1 : 0;
    if (miss.severity > worst.severity) std::tie(worst, worst_index) = std::pair(miss, i);
  }
  output.elements += actual.count();
  if (actual.count() == 0 || (output.worst && output.worst->severity >= worst.severity)) return;
  output.worst = {sample,
                  format_position(actual.shape, worst_index),
                  element_text(actual, worst_index),
                  element_text(expected, worst_index),
                  worst.error,
                  worst.severity};
}

// A table with a row for each run also fits an output whose batch is free, and was read as one
// batch.
void divide_table(Column& column, const TensorSpec& output, std::size_t runs) {
  if (runs < 2 || column.samples.size() != 1 || output.has_fixed_shape() ||
      !is_text_table(column.source))
    return;
  const HeldTensor whole = column.samples.front();
  Shape shape = whole->shape;
  if (shape.empty() || std::cmp_not_equal(shape.front(), runs) ||
      whole->type == ElementType::kString)
    return;
  shape.front() = 1;
  const std::size_t size = whole->bytes.size() / runs;
  column.samples.clear();
  for (std::size_t run = 0; run < runs; ++run)
    column.samples.emplace_back(
        Tensor(TensorView{whole->type, shape, whole->bytes.subspan(run * size, size)}));
}

}  // namespace

Expectations::Expectations(const OutputRequest& request, std::span<const TensorSpec> outputs,
                           const InputSet& inputs, Notices& notices)
    : absolute_(request.absolute_tolerance), relative_(request.relative_tolerance) {
  const std::size_t runs =
      inputs.feeds.empty() ? std::max<std::size_t>(inputs.given_samples, 1) : inputs.steps;
  expected_ = in_context("--expect", [&] {
    return read_expected(request.expected, {Side::kOutput, outputs}, inputs.dataset.get(), notices);
  });
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs_.push_back({.name = outputs[i].name, .source = expected_.columns[i].source});
    divide_table(expected_.columns[i], outputs[i], runs);
  }
  for (const Column& column : expected_.columns)
    expected_.sample_count = std::max(expected_.sample_count, column.samples.size());

  if (covers_every_run() && expected_.sample_count != runs) {
    throw usage_error(
        "--expect has {} samples, but there {} {}", expected_.sample_count,
        runs == 1 ? "is" : "are",
        count_of(static_cast<std::int64_t>(runs), inputs.feeds.empty() ? "input sample" : "step"));
  }
  if (expected_.sample_count == 1 && runs > 1) {
    notices.note(inputs.feeds.empty()
                     ? "--expect has one sample, so it applies to the first input sample only"
                     : "--expect has one sample, so it applies to the last step");
  }
}

void Expectations::compare(std::size_t run, std::span<const HeldTensor> outputs,
                           const verify::Layouts& layouts) {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Column& column = expected_.columns[i];
    OutputExpectation& output = outputs_[i];
    if (column.samples.empty() || !output.problem.empty()) continue;
    const TensorView& expected = column.at(run).view();
    const HeldTensor actual = layouts.arranged_as(expected.shape, outputs[i]);
    output.tolerance = tolerance_for(actual->type);
    output.problem = incomparability(actual.view(), expected);
    if (output.problem.empty()) compare_elements(actual.view(), expected, run, output);
  }
}

Expectation Expectations::verdict() const {
  Expectation expectation{expected_.sample_count, outputs_};
  std::erase_if(expectation.outputs,
                [](const OutputExpectation& output) { return output.source.empty(); });
  return expectation;
}

Tolerance Expectations::tolerance_for(ElementType type) const {
  Tolerance usual;  // Integers must be equal.
  if (is_float(type))
    usual = {std::max(1e-5, epsilon_of(type)), std::max(1e-3, 2 * epsilon_of(type))};
  return {absolute_.value_or(usual.absolute), relative_.value_or(usual.relative)};
}

}  // namespace nnlap
