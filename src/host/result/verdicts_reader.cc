#include <limits>

#include "host/result/accuracy_json.h"
#include "host/result/reading.h"

namespace nnlap::reading {
namespace {

// JSON has null for a number that is not finite.
double number_or_nan(const Json& object, const char* key) {
  return detail(object, key, signed_number_of).value_or(std::numeric_limits<double>::quiet_NaN());
}

OutputAgreement read_agreement(const Json& json) {
  OutputAgreement output{text_in(json, "name")};
  fill_name(json, "status", output.status, Agreement::kUnchecked);
  fill(json, "reason", output.reason);
  fill(json, "through", output.through);
  if (json.contains("unequal")) {
    output.in_steps = json.contains("max_error_steps");
    output.closeness = {
        .max_error = number_or_nan(json, output.in_steps ? "max_error_steps" : "max_error"),
        .relative_error = number_or_nan(json, "relative_error"),
        .cosine = number_or_nan(json, "cosine")};
    fill(json, "unequal", output.closeness->unequal);
  }
  if (json.contains("top1_agreement"))
    output.top = {number_or_nan(json, "top1_agreement"), number_or_nan(json, "top5_agreement")};
  return output;
}

void read_check(const Json& json, Result& result) {
  Check& check = result.check;
  const std::string status = text_in(json, "status");
  check.status = named(status, Agreement::kUnchecked).value_or(Agreement::kUnchecked);
  if (result.check_status() != status) result.verbatim.check_status = status;
  fill(json, "against", check.against);
  fill(json, "reason", check.reason);
  fill(json, "samples", check.samples);
  fill(json, "probes", check.probes);
  fill(json, "is_reference", check.is_reference);
  check.outputs = details(json, "outputs", read_agreement);
}

OutputPrint read_output_print(const Json& json) {
  return {
      .name = text_in(json, "name"),
      .hash = field(json, "hash", text_of),
      .elements = static_cast<std::int64_t>(field(json, "elements", count_in)),
      .nans = static_cast<std::int64_t>(optional_field(json, "nans", count_in).value_or(0)),
      .decided = optional_field(json, "decided", json_fields::truth_of).value_or(false),
      .sums =
          optional_field(json, "sums", list_of(signed_number_of)).value_or(std::vector<double>()),
      .length = optional_field(json, "length", number_of).value_or(0)};
}

Fingerprint read_fingerprint(const Json& json) {
  return {field(json, "inputs", text_of), field(json, "samples", count_in),
          field(json, "outputs", list_of(read_output_print))};
}

WorstElement read_worst_element(const Json& json) {
  return {field(json, "sample", count_in), text_in(json, "position"), text_in(json, "actual"),
          text_in(json, "expected"), number_or_nan(json, "error")};
}

OutputExpectation read_expected_output(const Json& json) {
  OutputExpectation output{.name = text_in(json, "name"),
                           .source = text_in(json, "source"),
                           .tolerance = {number_or_nan(json, "atol"), number_or_nan(json, "rtol")},
                           .worst = detail(json, "worst", read_worst_element),
                           .problem = text_in(json, "reason")};
  fill(json, "elements", output.elements);
  fill(json, "mismatches", output.mismatches);
  return output;
}

std::optional<Expectation> read_expectation(const Json& json) {
  const std::string status = text_in(json, "status");
  if (status.empty()) return std::nullopt;
  Expectation expectation{.outputs = details(json, "outputs", read_expected_output)};
  fill(json, "samples", expectation.samples);
  // An Expectation is met by its outputs, but the file's own status has the last word.
  if (status != "mismatch") {
    std::erase_if(expectation.outputs,
                  [](const OutputExpectation& output) { return !output.met(); });
  } else if (expectation.met()) {
    expectation.outputs.push_back({.problem = "the file does not say how it differs"});
  }
  return expectation;
}

Divergence read_divergence(const Json& json) {
  Divergence divergence;
  fill(json, "index", divergence.index);
  fill(json, "type", divergence.type);
  fill(json, "name", divergence.name);
  fill(json, "reason", divergence.reason);
  fill(json, "only_when_fused", divergence.only_when_fused);
  fill(json, "against", divergence.against);
  return divergence;
}

}  // namespace

void read_verdicts(const Json& json, Result& result) {
  read_check(member(json, "check"), result);
  result.accuracy = optional_field(json, "accuracy", read_accuracy).value_or(std::nullopt);
  result.fingerprints = optional_field(json, "fingerprints", list_of(read_fingerprint))
                            .value_or(std::vector<Fingerprint>());
  result.expectation = read_expectation(member(json, "expect"));
  result.divergence = detail(json, "divergence", read_divergence);
}

}  // namespace nnlap::reading
