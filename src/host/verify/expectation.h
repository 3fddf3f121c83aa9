#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/inputs/given.h"
#include "host/inputs/input_set.h"
#include "host/request/output_request.h"
#include "host/result/verdicts.h"
#include "host/verify/layouts.h"

namespace nnlap {

// The outputs that the user expects, and how the real ones have measured up so far.
class Expectations {
 public:
  // Reads the files, and refuses a number of samples that does not suit the inputs.
  Expectations(const OutputRequest& request, std::span<const TensorSpec> outputs,
               const InputSet& inputs, Notices& notices);

  bool empty() const { return expected_.sample_count == 0; }
  // Otherwise only the principal run's outputs are expected.
  bool covers_every_run() const { return expected_.sample_count > 1; }

  void compare(std::size_t run, std::span<const HeldTensor> outputs,
               const verify::Layouts& layouts);
  Expectation verdict() const;

 private:
  Tolerance tolerance_for(ElementType type) const;

  std::optional<double> absolute_;
  std::optional<double> relative_;
  Given expected_;
  std::vector<OutputExpectation> outputs_;  // By port.
};

}  // namespace nnlap
