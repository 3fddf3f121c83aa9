#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/closeness.h"

// Whether a model's outputs were right: by a second backend, and by what the user expected.
namespace nnlap {

enum class Agreement : std::uint8_t { kPass, kDiffers, kUnchecked };

constexpr std::string_view name_of(Agreement agreement) {
  if (agreement == Agreement::kUnchecked) return "unchecked";
  return agreement == Agreement::kPass ? "pass" : "differs";
}

// Over all samples: how often the highest score is the reference's, and how many of its five
// highest are.
struct TopAgreement {
  double first = 0;
  double five = 0;
};

// Over several samples, its figures are each the worst of any.
struct OutputAgreement {
  std::string name;
  Agreement status = Agreement::kUnchecked;
  std::string reason;                  // Empty for a pass.
  std::optional<Closeness> closeness;  // Absent if the two could not be compared.
  bool in_steps = false;               // The output is quantised.
  std::optional<TopAgreement> top;     // For an output that may be scores.
  std::size_t sample = 0;              // The one that `reason` is about.
  std::string through;                 // The inner tensors that decided it, if any did.
};

struct Check {
  Agreement status = Agreement::kUnchecked;
  std::string against;
  std::string reason;  // Why it is unchecked.
  std::vector<OutputAgreement> outputs;
  std::size_t samples = 0;  // Of those that the timed runs take.
  std::size_t probes = 0;   // Further inputs, made for the check.
  bool is_reference = false;
};

// The first operator on whose output a backend and its reference part ways.
struct Divergence {
  std::optional<std::size_t> index;  // Absent if none was found.
  std::string type;
  std::string name;
  std::string reason;  // How they differ there, or why none was found.
  bool only_when_fused =
      false;  // So the fault may lie in an operator that was fused into this one.
  std::string against;
};

// An element matches if |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

// The element that uses up the most of its tolerance.
struct WorstElement {
  std::size_t sample = 0;
  std::string position;
  std::string actual;
  std::string expected;
  double error = 0;
  double severity = 0;  // Orders elements; above 1 is a mismatch.
};

struct OutputExpectation {
  std::string name;
  std::string source;
  Tolerance tolerance;
  std::int64_t elements = 0;  // Over all samples, as is `mismatches`.
  std::int64_t mismatches = 0;
  std::optional<WorstElement> worst;
  std::string problem;  // A wrong shape or type.

  bool met() const { return mismatches == 0 && problem.empty(); }
};

struct Expectation {
  std::size_t samples = 0;
  std::vector<OutputExpectation> outputs;  // Only the outputs with an expected value.

  bool met() const { return std::ranges::all_of(outputs, &OutputExpectation::met); }
};

}  // namespace nnlap
