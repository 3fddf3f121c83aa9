#pragma once

#include <deque>

#include "study/check.h"
#include "study/lane.h"
#include "study/open_model.h"

namespace nnlap {

// One model with its inputs, and the outputs that its backends are held to.
struct Course {
  OpenModel model;
  Result blank;
  std::optional<Setup> setup;
  bool shares_inputs = false;  // With the first course.
  OutputRequest outputs;
  std::optional<Reference> reference;
};

// One model on one backend.
struct Entrant {
  Course* course;
  Result result;
  Plan plan;
  std::optional<Lane> lane;

  const Setup& setup() const { return *course->setup; }
  bool has_failed() const { return result.status == Status::kFailed; }

  // Calls `body` unless it has failed already. An Error from it becomes its result.
  void attempt(const std::function<void()>& body);
};

// Who takes part in a comparison or a profile: each model on each backend, all on the same inputs
// as far as the models allow.
class Field {
 public:
  // With no backend named, each model gets its home backend; or, if `try_every_backend` and there
  // is one model, each that is ready for it.
  Field(const ContestRequest& request, bool try_every_backend);

  std::deque<Entrant>& entrants() { return entrants_; }

  // Runs each entrant once over the samples, untimed, and judges its outputs.
  void qualify();

  // Marks what Ctrl-C cut short, if `interrupted`.
  std::vector<Result> results(bool interrupted) const;

 private:
  Course& open_course(const std::string& path, const std::optional<BackendSpec>& backend);
  void enter(Course& course, const std::optional<BackendSpec>& backend);
  void give_labels();
  void set_up(Course& course);
  std::optional<InputSet> own_inputs(Course& course, Notices& notices);
  const Reference& own_reference(Course& course, const Entrant* last_resort);
  const Reference& reference_for(const Entrant& entrant);
  void qualify(Entrant& entrant);

  const ContestRequest* request_;
  Runner runner_;
  std::deque<Course> courses_;
  std::deque<Entrant> entrants_;
};

}  // namespace nnlap
