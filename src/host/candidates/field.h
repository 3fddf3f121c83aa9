#pragma once

#include <deque>

#include "host/measure/lane.h"
#include "host/verify/reference.h"
#include "host/workload/open_model.h"

namespace nnlap {

// One model with its inputs, and the outputs that its backends are held to.
struct Course {
  OpenModel model;
  Result blank;
  std::optional<Setup> setup;
  bool shares_inputs = false;  // With the first course.
  OutputRequest outputs;
  std::optional<Reference> reference;
  std::optional<std::string> voucher;  // What passed against the reference; empty if nothing would.
};

// One model on one backend, or through one plan.
struct Entrant {
  Course* course;
  Result result;
  CandidateRequest candidate;
  Plan plan;
  std::optional<Lane> lane;
  bool awaits_voucher = false;  // It agrees with a reference that has the same kernels.

  // For the end of a session that was timed: a backend may go wrong only after many runs.
  std::function<void()> recheck = [] {};

  const Setup& setup() const { return *course->setup; }
  bool has_failed() const { return result.status == Status::kFailed; }

  // Calls `body` unless it has failed already. An Error from it becomes its result.
  void attempt(const std::function<void()>& body);
};

// Whether the user, or the planner, asked for less than f32.
bool is_lower_precision(const BackendSpec& backend);
bool lowers_precision(const Result& result);

// Who takes part in a comparison or a profile: each model on each backend, all on the same inputs
// as far as the models allow.
class Field {
 public:
  // With no backend named, one model gets every backend that is ready for it, unless it is to be
  // profiled or is placed by hand; otherwise each gets its home backend. In a comparison, a backend
  // races both whole and with the operators that are placed by hand taken from it.
  enum class Purpose : std::uint8_t { kCompare, kProfile, kPlan };
  Field(const ComparisonRequest& request, Purpose purpose);

  std::deque<Entrant>& entrants() { return entrants_; }

  // Runs each entrant once over the samples, untimed, and judges its outputs.
  void qualify();
  void qualify(Entrant& entrant);

  // One more for the first model, whose inputs must have been made.
  Entrant& enter_late(CandidateRequest candidate);

  // Marks what Ctrl-C cut short, if `interrupted`.
  std::vector<Result> results(bool interrupted) const;

 private:
  Course& open_course(const std::string& path, const std::optional<BackendSpec>& backend);
  void enter_model(const std::string& path);
  Entrant& enter(Course& course, CandidateRequest candidate);
  void give_labels();
  void set_up(Course& course);
  std::optional<InputSet> own_inputs(Course& course, Notices& notices);
  Course& find_reference_for(Entrant& entrant);
  void give_reference(Course& course, const Entrant* last_resort);
  void check(Entrant& entrant);
  void recheck(Entrant& entrant);
  void release_vouched(const Course& course);

  const ComparisonRequest* request_;
  Purpose purpose_;
  Runner runner_;
  std::deque<Course> courses_;
  std::deque<Entrant> entrants_;
};

}  // namespace nnlap
