#pragma once

#include <memory>

#include "host/request/observer.h"
#include "host/request/output_request.h"
#include "host/result/accuracy.h"
#include "host/verify/implementation.h"
#include "host/workload/setup.h"

// The accuracy module runs candidates over a dataset, on their own devices and backends, scores
// their outputs, and holds the scores to the user's budget.
//
//   Assessor assessor({&setup, name, reference}, setup, request, samples, observer, notices);
//   const Accuracy accuracy = assessor.assess(candidate, {});
//
// Samples and outputs pass through one at a time, so memory does not grow with the dataset.
namespace nnlap {

// A model on a backend or through a plan.
struct Assessed {
  const Setup* setup = nullptr;  // Its dataset has the samples as this model takes them.
  std::string name;
  verify::Evaluator run;  // If the model keeps state, each call must start afresh.
};

struct AssessLimits {
  std::optional<Nanoseconds> time;
  std::optional<std::size_t> samples;
  bool stops_once_missed = false;  // When the remaining samples are most unlikely to mend that.
};

class Assessor {
 public:
  // Without an `original`, there are only labels or the user's program to go by. Labels and metrics
  // follow the ports of `standard`, which is the original's setup if there is one. `samples` index
  // the dataset, in the order in which to take them. What is pointed to must outlive this object.
  Assessor(std::optional<Assessed> original, const Setup& standard, OutputRequest request,
           std::vector<std::size_t> samples, Observer& observer, Notices& notices);
  Assessor(Assessor&&) noexcept;
  Assessor& operator=(Assessor&&) noexcept;
  ~Assessor();

  // Saves keeping the samples and the original's outputs in a temporary file.
  void expect_one_candidate();

  // The original runs each sample once, however many candidates there are. A candidate with the
  // original's setup and name is the original: it is not run, and it meets any budget. Throws the
  // candidate's errors, and a usage error if the user's program or a sample is at fault.
  // apply_budget (budget.h) then lets the result decide the candidate's check.
  Accuracy assess(const Assessed& candidate, const AssessLimits& limits);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Finds a mistake in the labels before anything is run, if the model declares its outputs' shapes.
void require_fit_labels(const Setup& setup, const AccuracyRequest& request);

// 0 to count - 1, shuffled alike on every machine, so that any first part is a fair draw.
std::vector<std::size_t> assessment_order(std::size_t count);

}  // namespace nnlap
