#pragma once

#include "host/verify/decisions.h"
#include "host/verify/judge.h"
#include "host/verify/layouts.h"
#include "host/verify/probes.h"

namespace nnlap::verify {

// The same samples, as the candidate and as the reference take them.
struct Batch {
  std::vector<Tensors> ours;
  std::vector<Tensors> theirs;
  std::vector<Tensors> foils;  // The reference's other inputs. If empty, each sample's neighbour.
  std::optional<double> tolerance;
};

// Inner tensors of the two models that hold the same thing, in order.
struct InnerPairs {
  std::vector<ValueId> ours;
  std::vector<ValueId> theirs;
};

// Runs batches on a candidate and on its reference, and judges the candidate's tensors. The two
// may be different models, if can_stand_for says so. Both must outlive this object.
class Examiner {
 public:
  Examiner(Implementation& candidate, Implementation& reference);

  Implementation& candidate() const { return *candidate_; }
  Implementation& reference() const { return *reference_; }
  Arithmetic arithmetic() const { return arithmetic_; }
  const Probes& probes() const { return probes_; }

  // Whether the scores before a selection are judged even where the outputs agree.
  bool needs_scores() const;

  // Of samples that were made for the reference.
  Batch batch_of(std::vector<Tensors> theirs) const;

  // Whether an output that follows a decision does not pass by itself, as after a tie. It leaves
  // the scores unjudged, which is most of the work. Throws the engines' errors.
  bool may_be_tied(const Batch& batch) const;

  // The judge_* methods throw the engines' errors.
  std::vector<Judgement> judge_outputs(const Batch& batch) const;
  std::vector<Judgement> judge_inner(const Batch& batch, const InnerPairs& pairs) const;

  // Judges an output that hardly moves by the tensors that it is made from. The two models must
  // have equally many of those tensors, of the same shapes.
  Judgement judge_witnesses(const Batch& batch, std::size_t output, const Judgement& judged) const;

 private:
  class Hearing;

  Leeway leeway_for(const Batch& batch) const { return {arithmetic_, batch.tolerance}; }
  bool is_decided(std::size_t output) const;
  Hearing hear_outputs(const Batch& batch) const;
  std::optional<Judgement> judge_decisions(const Batch& batch, bool outputs_differ) const;
  void settle_decided(const Batch& batch, Hearing& hearing, std::vector<Judgement>& outputs) const;

  Implementation* candidate_;
  Implementation* reference_;
  std::vector<std::size_t> counterparts_;  // The reference's output for each of the candidate's.
  Layouts layouts_;
  Probes probes_;
  Arithmetic arithmetic_;
  Decisions ours_;  // Both are empty unless the two decide alike.
  Decisions theirs_;
};

// Whether the candidate's outputs can be set against the reference's, one for one.
bool can_stand_for(const Implementation& reference, const Interface& candidate);

// What several tensors say together: any difference stands, and all amounts must pass.
Judgement judgement_of_all(std::span<const Judgement> parts, const std::string& through);

}  // namespace nnlap::verify
