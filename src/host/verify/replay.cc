#include "host/verify/replay.h"

#include "core/tensor/quantized.h"
#include "host/inputs/counterparts.h"
#include "host/verify/comparable.h"
#include "host/verify/probes.h"

namespace nnlap::verify {
namespace {

void sort_elements(Evidence& evidence) {
  for (const auto& [coding, tensors] : {std::pair(&evidence.ours, &evidence.actual),
                                        std::pair(&evidence.theirs, &evidence.reference)}) {
    for (HeldTensor& tensor : *tensors) {
      std::vector<double> reals(tensor->count());
      coding->read(tensor.view(), 0, reals);
      std::ranges::sort(reals,
                        [](double a, double b) { return std::is_lt(std::strong_order(a, b)); });
      tensor = HeldTensor(
          Tensor({ElementType::kF64, {std::ssize(reals)}, std::as_bytes(std::span(reals))}));
    }
  }
}

// Values are named by the reference's ids throughout.
class Replay {
 public:
  Replay(Decider candidate, Decider reference, std::span<const Tensors> ours,
         std::span<const Tensors> theirs)
      : reference_(reference.implementation), anatomy_(reference_->anatomy()) {
    Implementation& model = *candidate.implementation;
    const std::vector<ValueId>& crossing = candidate.decisions->crossing;
    const std::vector<ValueId>& outputs = model.anatomy()->graph().outputs;
    const std::vector<Tensors> measured = model.run(ours);
    const std::vector<Tensors> exposed = model.run(ours, crossing);
    for (std::size_t i = 0; i < crossing.size(); ++i) {
      const std::size_t port = std::ranges::find(outputs, crossing[i]) - outputs.begin();
      const ValueId id = reference.decisions->crossing[i];
      codings_[id] = model.anatomy()->coding_of(crossing[i]);
      values_[id] = port < outputs.size() ? column_of(measured, port)
                                          : column_of(exposed, outputs.size() + i);
    }
    for (std::size_t i = 0; i < anatomy_->graph().inputs.size(); ++i) {
      const ValueId id = anatomy_->graph().inputs[i];
      codings_[id] = anatomy_->coding_of(id);
      values_[id] = column_of(theirs, i);
    }
  }

  void judge_cut(const Cut& cut, bool detects, const Leeway& leeway,
                 std::vector<Judgement>& judgements) const {
    if (cut.outputs.empty()) return;
    const std::size_t count = values_.at(cut.outputs.front()).size();
    std::vector<Tensors> inputs(count);
    std::vector<Tensors> actual(count);
    for (std::size_t sample = 0; sample < count; ++sample) {
      for (const ValueId id : cut.inputs) inputs[sample].push_back(as_reference_takes(id, sample));
      for (const ValueId id : cut.outputs) actual[sample].push_back(values_.at(id)[sample]);
    }
    const std::vector<Tensors> expected = reference_->run_cut(cut, inputs);
    for (std::size_t sample = 0; detects && sample < count; ++sample)
      align_detections(actual[sample], expected[sample]);
    std::vector<Tensors> dithered;
    for (std::size_t i = 0; i < cut.outputs.size(); ++i) {
      const ValueId id = cut.outputs[i];
      Evidence evidence{codings_.at(id), anatomy_->coding_of(id), column_of(actual, i),
                        column_of(expected, i)};
      put_scores_for_picks(id, evidence);
      if (leaves_order_open(*anatomy_->producer_of(id))) sort_elements(evidence);
      evidence.foils = foils_within(evidence.reference);
      judgements.push_back(judge(evidence, leeway));
      // A quantised tail rounds as it goes, like any other part of the model.
      if (!judgements.back().differs() || leeway.arithmetic < Arithmetic::kQuantized) continue;
      if (dithered.empty()) dithered = reference_->run_cut(cut, dither_steps(cut, inputs));
      evidence.dithered = column_of(dithered, i);
      judgements.back() = judge(evidence, leeway);
    }
  }

 private:
  HeldTensor as_reference_takes(ValueId id, std::size_t sample) const {
    const HeldTensor& tensor = values_.at(id)[sample];
    const TensorSpec& ours = codings_.at(id).spec;
    const TensorSpec& theirs = anatomy_->spec_of(id);
    if (stored_alike(ours, theirs) || !holds_reals(ours) || !holds_reals(theirs)) return tensor;
    return HeldTensor(from_reals(to_reals(tensor.view(), ours).view(), theirs));
  }

  std::vector<Tensors> dither_steps(const Cut& cut, std::vector<Tensors> samples) const {
    for (std::size_t i = 0; i < cut.inputs.size(); ++i) {
      const Coding coding = anatomy_->coding_of(cut.inputs[i]);
      if (coding.step == 0) continue;
      for (Tensors& sample : samples)
        sample[i] = dither(coding.spec, sample[i].view(), coding.step, 0);
    }
    return samples;
  }

  // Engines may break an exact tie in different ways.
  void put_scores_for_picks(ValueId id, Evidence& evidence) const {
    const Operator& op = *anatomy_->producer_of(id);
    const auto operand = scores_operand(op, std::ranges::find(op.outputs, id) - op.outputs.begin());
    if (!operand || !values_.contains(op.input(*operand))) return;
    const Tensors& scores = values_.at(op.input(*operand));
    const Coding& coding = codings_.at(op.input(*operand));
    for (Tensors* picks : {&evidence.actual, &evidence.reference}) {
      for (std::size_t sample = 0; sample < scores.size(); ++sample) {
        (*picks)[sample] = HeldTensor(
            scores_picked(*anatomy_, op, (*picks)[sample].view(), scores[sample].view(), coding));
      }
    }
    evidence.ours = evidence.theirs = {{.name = evidence.ours.spec.name}};
  }

  Implementation* reference_;
  const Anatomy* anatomy_;
  std::map<ValueId, Tensors> values_;  // The candidate's, by sample.
  std::map<ValueId, Coding> codings_;
};

}  // namespace

std::vector<Judgement> replay(Decider candidate, Decider reference, std::span<const Tensors> ours,
                              std::span<const Tensors> theirs, Leeway leeway) {
  const Replay replay(candidate, reference, ours, theirs);
  const Decisions& decisions = *reference.decisions;
  // Picking is exact in any quantisation. A narrow float may be widened as it is handed over.
  const bool narrow =
      leeway.arithmetic == Arithmetic::kHalf || leeway.arithmetic == Arithmetic::kBrainFloat;
  const bool detects = finds_detections(decisions.first);
  std::vector<Judgement> judgements;
  replay.judge_cut(decisions.deciding, detects && decisions.first.ends_with("PostProcess"),
                   {narrow ? leeway.arithmetic : Arithmetic::kSingle}, judgements);
  replay.judge_cut(decisions.tail, detects, leeway, judgements);
  return judgements;
}

}  // namespace nnlap::verify
