#pragma once

#include <deque>

#include "host/candidates/measurement.h"
#include "host/verify/reference.h"
#include "host/workload/open_model.h"

// The candidates module takes a request as far as results: it lists the candidates, checks their
// outputs, has the sampler time them, and joins what was found. `compare`, `profile` and `plan` all
// go through it in this order:
//
//   CandidateSet set(request, purpose);
//   OutputChecks checks(set);
//   checks.qualify_all();
//   race(set.measurements(), ...);
//   set.results(interrupted);
namespace nnlap {

// One model with its inputs, and the outputs that its candidates are held to.
struct ComparedModel {
  OpenModel model;
  Description blank;
  std::optional<Setup> setup;
  // Why it cannot take the request's shapes, and so must take another model's inputs.
  std::optional<Error> shape_refusal;
  bool shares_inputs = false;  // With the model that they were made for.
  OutputRequest outputs;
  const Setup* expected_of = nullptr;  // The model whose ports `outputs` names.
};

// One model on one backend, or through one plan.
struct ComparedCandidate : Measurement {
  ComparedModel* model = nullptr;
  CandidateRequest request;
  bool is_unasked = false;  // Its backend is one of those that race when none is named.

  // Makes the candidate's plan, unless there is one already.
  void arrange();
};

// Whether the user, or the planner, asked for less than f32.
bool is_lower_precision(const BackendSpec& backend);

// Whether any part of a candidate that has run computes more coarsely than its model says, as some
// accelerators do unasked.
bool lowers_precision(const Measurement& measurement);

// The candidates of a comparison or a profile: each model on each backend, all on the same inputs
// as far as the models allow.
class CandidateSet {
 public:
  // With no backend named, one model gets every backend that is ready for it, unless it is to be
  // profiled or is placed by hand; otherwise each gets its home backend. In a comparison, a backend
  // races both whole and with the operators that are placed by hand taken from it.
  enum class Purpose : std::uint8_t { kCompare, kProfile, kPlan };
  CandidateSet(const ComparisonRequest& request, Purpose purpose);

  const ComparisonRequest& request() const { return *request_; }
  Purpose purpose() const { return purpose_; }
  Runner& runner() { return runner_; }
  std::deque<ComparedModel>& models() { return models_; }
  std::deque<ComparedCandidate>& candidates() { return candidates_; }
  std::vector<Measurement*> measurements();

  // Adds a candidate for the first model, whose inputs must have been made.
  ComparedCandidate& add_late(CandidateRequest request);

  // As `candidate.attempt(body)`. If LiteRT's CompiledModel fails there, and the user did not name
  // that variant, the candidate moves to the Interpreter and `body` is called again.
  void attempt(ComparedCandidate& candidate, const std::function<void()>& body);

  // Marks what Ctrl-C cut short, if `interrupted`.
  std::vector<Result> results(bool interrupted) const;

 private:
  ComparedModel& open_model(const std::string& path, const std::optional<BackendSpec>& backend);
  void add_model(const std::string& path);
  ComparedCandidate& add(ComparedModel& model, CandidateRequest request);
  void choose_for(ComparedCandidate& candidate);
  void drop_impossible_pairs();
  void set_up(ComparedModel& model, const ComparedModel& source);
  std::optional<InputSet> own_inputs(ComparedModel& model, Notices& notices);

  const ComparisonRequest* request_;
  Purpose purpose_;
  Runner runner_;
  std::deque<ComparedModel> models_;
  std::deque<ComparedCandidate> candidates_;
};

}  // namespace nnlap
