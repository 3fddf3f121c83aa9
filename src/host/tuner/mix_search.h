#pragma once

#include <optional>
#include <vector>

namespace nnlap {

// Finds the fewest operators to keep precise, given the order in which to take them. Each try costs
// seconds, so the next is aimed by the operators' errors, which are scaled to fit the losses seen.
class MixSearch {
 public:
  struct Step {
    double noise = 0;  // The square of the error that keeping this operator precise removes.
    double time = 0;   // Its share of the model's time.
  };

  // `loss` is that with no operator kept, in units of the budget.
  MixSearch(const std::vector<Step>& steps, double loss);

  // How many of the first steps to try. Nothing once no count could be noticeably faster.
  std::optional<std::size_t> next() const;

  void report(std::size_t count, double loss, bool is_acceptable);

 private:
  struct Bound {
    std::size_t count = 0;
    double loss = 0;
  };

  std::vector<double> noise_left_;  // By count, as is `time_kept_`.
  std::vector<double> time_kept_;
  Bound too_few_;
  Bound enough_;
  bool aim_failed_ = false;  // The last try left most of the range open.
};

}  // namespace nnlap
