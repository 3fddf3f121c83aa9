#include "host/verify/examiner.h"

#include "core/base/error.h"
#include "host/inputs/counterparts.h"
#include "host/verify/comparable.h"
#include "host/verify/reconcile.h"
#include "host/verify/replay.h"

namespace nnlap::verify {
namespace {

bool has_half_weights(const Workload& workload) {
  return std::ranges::any_of(workload.parts, [](const Part& part) {
    return std::ranges::any_of(part.model.values, [](const Value& value) {
      return value.constant && value.spec.type == ElementType::kF16;
    });
  });
}

bool is_one_model(const Implementation& a, const Implementation& b) {
  return &a.workload() == &b.workload();
}

Arithmetic arithmetic_between(const Implementation& a, const Implementation& b) {
  const auto uses = [&](ElementType type) {
    return a.float_type() == type || b.float_type() == type;
  };
  if (!a.behaviour().integer_types.empty() || !b.behaviour().integer_types.empty()) {
    const bool alike = is_one_model(a, b) || (a.anatomy() != nullptr && b.anatomy() != nullptr &&
                                              a.anatomy()->is_quantized_like(*b.anatomy()));
    return alike && !uses(ElementType::kBF16) ? Arithmetic::kQuantized : Arithmetic::kRequantized;
  }
  if (uses(ElementType::kBF16)) return Arithmetic::kBrainFloat;
  const bool halved = has_half_weights(a.workload()) != has_half_weights(b.workload());
  return uses(ElementType::kF16) || halved ? Arithmetic::kHalf : Arithmetic::kSingle;
}

// By the reference's inputs. Where only the candidate has a grid, values beyond it would be clipped
// on one side alone.
std::vector<std::optional<Grid>> shared_grids(const Implementation& candidate,
                                              const Implementation& reference) {
  std::vector<std::optional<Grid>> grids = grids_of(reference);
  const std::vector<std::optional<Grid>> ours = grids_of(candidate);
  const auto counterparts =
      find_counterparts(reference.interface().inputs, candidate.interface().inputs).value();
  for (std::size_t i = 0; i < grids.size(); ++i) {
    if (!grids[i]) grids[i] = ours[counterparts[i]];
  }
  return grids;
}

}  // namespace

// Both sides' tensors for one batch. The reference is dithered only once a tensor seems to differ.
class Examiner::Hearing {
 public:
  Hearing(const Examiner& examiner, const Batch& batch, InnerPairs inner)
      : examiner_(&examiner),
        batch_(&batch),
        inner_(std::move(inner)),
        ours_(examiner.candidate().codings(inner_.ours)),
        theirs_(examiner.reference().codings(inner_.theirs)),
        reference_(examiner.reference().run(batch.theirs, inner_.theirs)),
        actual_(examiner.candidate().run(batch.ours, inner_.ours)) {
    if (!batch.foils.empty()) foils_ = examiner.reference().run(batch.foils, inner_.theirs);
    if (!is_one_model(examiner.candidate(), examiner.reference())) reconcile_outputs();
  }

  void align_detections_in(std::span<const std::size_t> outputs) {
    for (std::size_t sample = 0; sample < actual_.size(); ++sample) {
      Tensors ours;
      Tensors theirs;
      for (const std::size_t output : outputs) {
        ours.push_back(actual_[sample][output]);
        theirs.push_back(reference_[sample][examiner_->counterparts_[output]]);
      }
      align_detections(ours, theirs);
      for (std::size_t i = 0; i < outputs.size(); ++i) actual_[sample][outputs[i]] = ours[i];
    }
  }

  Judgement judge_output(std::size_t output, bool may_dither) {
    Judgement judgement = judge_pair(output, examiner_->counterparts_[output], may_dither);
    const auto is_ragged = [&](const Tensors& outputs) {
      const TensorSpec& spec = ours_[output].spec;
      return spec.sequence && outputs[output]->shape.size() == 1 &&
             (!spec.shape || spec.shape->size() > 1);
    };
    if (judgement.passes() && std::ranges::any_of(actual_, is_ragged)) {
      judgement.adopt_verdict(
          {{.reason = "its elements agree, but the shapes of its tensors were not compared"},
           Doubt::kInherent});
    }
    return judgement;
  }

  Judgement judge_inner(std::size_t index) {
    const std::size_t port = examiner_->counterparts_.size() + index;
    return judge_pair(port, port, true);
  }

 private:
  void reconcile_outputs() {
    const Interface& ours = examiner_->candidate().interface();
    const Interface& theirs = examiner_->reference().interface();
    for (std::size_t sample = 0; sample < actual_.size(); ++sample) {
      for (std::size_t i = 0; i < ours.outputs.size(); ++i) {
        const std::size_t j = examiner_->counterparts_[i];
        reconcile({&ours, &batch_->ours[sample], &ours.outputs[i], &actual_[sample][i]},
                  {&theirs, &batch_->theirs[sample], &theirs.outputs[j], &reference_[sample][j]},
                  examiner_->layouts_);
      }
    }
  }

  Judgement judge_pair(std::size_t ours, std::size_t theirs, bool may_dither) {
    Evidence evidence{ours_[ours], theirs_[theirs], column_of(actual_, ours),
                      column_of(reference_, theirs), column_of(foils_, theirs)};
    if (foils_.empty()) evidence.foils = foils_within(evidence.reference);
    const Leeway leeway = examiner_->leeway_for(*batch_);
    Judgement judgement = judge(evidence, leeway);
    if (!judgement.differs() || !may_dither || leeway.tolerance || dithered().empty())
      return judgement;
    evidence.dithered = column_of(dithered(), theirs);
    return judge(evidence, leeway);
  }

  const std::vector<Tensors>& dithered() {
    if (dithered_) return *dithered_;
    std::vector<Tensors> samples;
    for (const Tensors& sample : batch_->theirs) {
      auto moved = examiner_->probes().dithered(sample, examiner_->arithmetic());
      if (moved) samples.push_back(*std::move(moved));
    }
    dithered_.emplace();
    try {
      if (samples.size() == batch_->theirs.size())
        dithered_ = examiner_->reference().run(samples, inner_.theirs);
    } catch (const Error&) {
      return *dithered_;  // No noise was shown, so the difference stands.
    }
    return *dithered_;
  }

  const Examiner* examiner_;
  const Batch* batch_;
  InnerPairs inner_;
  std::vector<Coding> ours_;
  std::vector<Coding> theirs_;
  std::vector<Tensors> reference_;
  std::vector<Tensors> actual_;
  std::vector<Tensors> foils_;
  std::optional<std::vector<Tensors>> dithered_;
};

bool can_stand_for(const Implementation& reference, const Interface& candidate) {
  return find_counterparts(candidate.outputs, reference.interface().outputs) &&
         adopt_inputs(candidate, reference.interface(),
                      {.samples = {reference.inputs().samples.front()},
                       .origins = reference.inputs().origins});
}

Judgement judgement_of_all(std::span<const Judgement> parts, const std::string& through) {
  auto worst = std::ranges::find_if(parts, &Judgement::differs);
  if (worst == parts.end())
    worst =
        std::ranges::find_if(parts, [](const Judgement& j) { return j.is_real && !j.passes(); });
  if (worst == parts.end()) worst = std::ranges::find_if(parts, &Judgement::passes);
  Judgement all = worst != parts.end() ? *worst : Judgement{{}, Doubt::kStill};
  if (all.differs()) all.reason = fmt::format("in {}, '{}': {}", through, all.name, all.reason);
  all.through = through;
  return all;
}

Examiner::Examiner(Implementation& candidate, Implementation& reference)
    : candidate_(&candidate),
      reference_(&reference),
      counterparts_(
          find_counterparts(candidate.interface().outputs, reference.interface().outputs).value()),
      layouts_({&candidate.workload(), &candidate.interface(), &candidate.inputs()},
               {&reference.workload(), &reference.interface(), &reference.inputs()}),
      probes_(reference, shared_grids(candidate, reference)),
      arithmetic_(arithmetic_between(candidate, reference)) {
  if (candidate.anatomy() == nullptr || reference.anatomy() == nullptr) return;
  Decisions ours = find_decisions(*candidate.anatomy());
  Decisions theirs = find_decisions(*reference.anatomy());
  if (!decide_alike(*candidate.anatomy(), ours, *reference.anatomy(), theirs)) return;
  ours_ = std::move(ours);
  theirs_ = std::move(theirs);
}

Batch Examiner::batch_of(std::vector<Tensors> theirs) const {
  InputSet set{.samples = std::move(theirs), .origins = reference_->inputs().origins};
  return {adopt_inputs(candidate_->interface(), reference_->interface(), set).value().samples,
          std::move(set.samples)};
}

bool Examiner::is_decided(std::size_t output) const {
  return !ours_.empty() && ours_.is_decided[candidate_->anatomy()->graph().outputs[output]];
}

// A selection drops most scores, so its results miss a fault in those. Only the close limits on one
// model in full precision make that too unlikely to be worth two more sessions.
bool Examiner::needs_scores() const {
  return ours_.selects &&
         (arithmetic_ != Arithmetic::kSingle || !is_one_model(*candidate_, *reference_));
}

std::vector<Judgement> Examiner::judge_inner(const Batch& batch, const InnerPairs& pairs) const {
  Hearing hearing(*this, batch, pairs);
  std::vector<Judgement> judgements;
  while (judgements.size() < pairs.ours.size())
    judgements.push_back(hearing.judge_inner(judgements.size()));
  return judgements;
}

std::optional<Judgement> Examiner::judge_decisions(const Batch& batch, bool outputs_differ) const {
  const std::string scores = "the scores before " + ours_.first;
  try {
    Hearing hearing(*this, batch, {ours_.crossing, theirs_.crossing});
    std::vector<Judgement> parts;
    for (std::size_t i = 0; i < ours_.crossing.size(); ++i) {
      if (!ours_.is_decided[ours_.crossing[i]]) parts.push_back(hearing.judge_inner(i));
    }
    Judgement before = judgement_of_all(parts, scores);
    if (before.differs() || !outputs_differ) return before;
    const Judgement after =
        judgement_of_all(replay({candidate_, &ours_}, {reference_, &theirs_}, batch.ours,
                                batch.theirs, leeway_for(batch)),
                         fmt::format("what {} makes of the same scores", ours_.first));
    return after.differs() || parts.empty() ? after : before;
  } catch (const Error&) {
    return std::nullopt;  // An engine cannot run the model with these outputs, or a cut of it.
  }
}

void Examiner::settle_decided(const Batch& batch, Hearing& hearing,
                              std::vector<Judgement>& outputs) const {
  std::vector<std::size_t> decided;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_decided(i) && outputs[i].doubt != Doubt::kInherent) decided.push_back(i);
  }
  const auto differs = [&](std::size_t i) { return outputs[i].differs(); };
  const bool any_differs = std::ranges::any_of(decided, differs);
  const bool all_pass = std::ranges::all_of(decided, [&](auto i) { return outputs[i].passes(); });
  if (decided.empty() || (all_pass && !needs_scores())) return;

  const std::optional<Judgement> shown = judge_decisions(batch, any_differs);
  for (const std::size_t i : decided) {
    Judgement& output = outputs[i];
    if (!shown) {
      if (differs(i)) output = hearing.judge_output(i, true);
    } else if (shown->differs()
                   ? !any_differs || differs(i)
                   : differs(i) || (output.doubt == Doubt::kStill && shown->passes())) {
      output.adopt_verdict(*shown);
      if (output.reason.empty() && !output.passes()) output.reason = "a near tie changes it";
    }
  }
}

Examiner::Hearing Examiner::hear_outputs(const Batch& batch) const {
  // One session of the reference gives both its scores and, as it remembers, its outputs.
  if (needs_scores()) reference_->try_ahead(batch.theirs, theirs_.crossing);
  Hearing hearing(*this, batch, {});
  std::vector<std::size_t> detections;
  for (std::size_t i = 0; i < counterparts_.size(); ++i) {
    if (finds_detections(candidate_->behaviour().selecting_source[i])) detections.push_back(i);
  }
  hearing.align_detections_in(detections);
  return hearing;
}

bool Examiner::may_be_tied(const Batch& batch) const {
  if (!ours_.selects) return false;
  Hearing hearing = hear_outputs(batch);
  for (std::size_t i = 0; i < counterparts_.size(); ++i) {
    if (is_decided(i) && candidate_->behaviour().random_source[i].empty() &&
        !hearing.judge_output(i, false).passes())
      return true;
  }
  return false;
}

std::vector<Judgement> Examiner::judge_outputs(const Batch& batch) const {
  const Behaviour& behaviour = candidate_->behaviour();
  // A compiled model has no anatomy, so the reference's speaks for it.
  const auto is_fixed = [&](std::size_t output) {
    if (const Anatomy* const ours = candidate_->anatomy())
      return ours->is_fixed(ours->graph().outputs[output]);
    const Anatomy* const theirs = reference_->anatomy();
    return theirs != nullptr && theirs->is_fixed(theirs->graph().outputs[counterparts_[output]]);
  };
  Hearing hearing = hear_outputs(batch);
  std::vector<Judgement> outputs;
  for (std::size_t i = 0; i < counterparts_.size(); ++i) {
    if (const std::string& source = behaviour.random_source[i]; !source.empty()) {
      outputs.push_back(
          {{.name = candidate_->interface().outputs[i].name, .reason = "it depends on " + source},
           Doubt::kInherent});
      continue;
    }
    // Dithering would flip the ties of a selection, and so excuse any result.
    Judgement& output =
        outputs.emplace_back(hearing.judge_output(i, !(ours_.selects && is_decided(i))));
    if (output.doubt == Doubt::kStill && is_fixed(i))
      output.adopt_verdict({{.status = Agreement::kPass}, Doubt::kFixed});
  }
  settle_decided(batch, hearing, outputs);
  return outputs;
}

Judgement Examiner::judge_witnesses(const Batch& batch, std::size_t output,
                                    const Judgement& judged) const {
  const Anatomy* const ours = candidate_->anatomy();
  const Anatomy* const theirs = reference_->anatomy();
  // Formats fuse operators differently, so their inner tensors do not hold the same things.
  if (ours == nullptr || theirs == nullptr || ours->model().format != theirs->model().format)
    return {};
  const Witnesses our = ours->witnesses_of(ours->graph().outputs[output]);
  const Witnesses their = theirs->witnesses_of(theirs->graph().outputs[counterparts_[output]]);
  const auto pair_off = [&](const std::vector<ValueId>& a, const std::vector<ValueId>& b) {
    return std::ranges::equal(a, b, [&](ValueId x, ValueId y) {
      return is_one_model(*candidate_, *reference_) ||
             hold_the_same(ours->spec_of(x), theirs->spec_of(y));
    });
  };
  if (!pair_off(our.last, their.last) || (our.last.empty() && our.first.empty())) return {};
  InnerPairs pairs{our.last, their.last};
  if (arithmetic_ == Arithmetic::kSingle && pair_off(our.first, their.first)) {
    std::ranges::copy(our.first, std::back_inserter(pairs.ours));
    std::ranges::copy(their.first, std::back_inserter(pairs.theirs));
  }
  const std::vector<Judgement> all = judge_inner(batch, pairs);
  const auto last = std::span(all).first(our.last.size());
  const std::string through = "its inner tensors";
  Judgement shown = judgement_of_all(last, through);
  // In full precision, a tensor that is not zero shows a fault in the layers before it even if it
  // does not move. That leaves only whether the input is read, which the first tensors show.
  const auto is_substantial = [](const Judgement& j) {
    return j.doubt != Doubt::kNan && j.closeness && j.closeness->reference_peak > 0;
  };
  const bool substantial =
      last.empty() ? is_substantial(judged) : std::ranges::all_of(last, is_substantial);
  if (shown.status != Agreement::kUnchecked || !substantial) return shown;
  return judgement_of_all(std::span(all).subspan(last.size()), through);
}

}  // namespace nnlap::verify
