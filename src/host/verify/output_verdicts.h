#pragma once

#include "host/result/result.h"

namespace nnlap {

// All that was found of one candidate's outputs.
struct OutputVerdicts {
  std::vector<TensorRecord> outputs;
  Check check;
  std::optional<Nanoseconds> check_time;
  std::optional<Accuracy> accuracy;
  std::vector<Fingerprint> fingerprints;
  std::optional<Expectation> expectation;
  std::optional<Divergence> divergence;
  Notices notices;

  Standing standing() const { return standing_of(check, expectation); }
};

}  // namespace nnlap
