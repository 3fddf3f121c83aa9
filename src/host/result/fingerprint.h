#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Enough of a model's outputs for a later result to tell whether they have changed by more than a
// rounding. docs/regressions.md defines it.
namespace nnlap {

// Over all of a fingerprint's samples.
struct OutputPrint {
  std::string name;
  std::string hash;
  std::int64_t elements = 0;
  std::int64_t nans = 0;
  bool decided = false;  // A near tie can change it wholly.

  // Of real numbers alone. Each sum adds up its share of the elements with random signs, so the
  // distance between two lists of sums estimates that between the tensors.
  std::vector<double> sums;
  double length = 0;
};

struct Fingerprint {
  std::string inputs;  // The hash of the inputs.
  std::size_t samples = 0;
  std::vector<OutputPrint> outputs;  // Without those that are random.
};

}  // namespace nnlap
