#include "host/verify/locate.h"

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/inputs/counterparts.h"

namespace nnlap::verify {
namespace {

// Every tensor of every sample is held at once.
constexpr std::size_t kMostLocatingSamples = 4;

struct Watched {
  std::size_t step;  // Its operator's place in the order of running.
  std::size_t op;
  ValueId ours;
  ValueId theirs;
};

class Locator {
 public:
  Locator(const Examiner& examiner, Batch batch)
      : examiner_(&examiner), ours_(examiner.candidate().anatomy()), batch_(std::move(batch)) {
    const Anatomy& theirs = *examiner.reference().anatomy();
    std::map<std::string, ValueId> by_name;
    for (ValueId id = 0; id < theirs.model().values.size(); ++id) {
      if (theirs.producer_of(id) != nullptr) by_name[theirs.spec_of(id).name] = id;
    }
    for (std::size_t step = 0; step < order().size(); ++step) {
      const Operator& op = ours_->graph().operators[order()[step]];
      if (contains(op.type, "Sequence") || contains(op.type, "Optional")) continue;
      for (const ValueId id : op.outputs) {
        if (id == kNoValue || ours_->is_fixed(id)) continue;
        const auto named = by_name.find(ours_->spec_of(id).name);
        if (&ours_->model() == &theirs.model()) {
          made_.push_back({step, order()[step], id, id});
        } else if (named != by_name.end() && !named->first.empty() &&
                   hold_the_same(ours_->spec_of(id), theirs.spec_of(named->second))) {
          made_.push_back({step, order()[step], id, named->second});
        }
      }
    }
  }

  Divergence find() const {
    if (made_.empty()) return {.reason = "the two models have no tensor of the same name"};
    if (auto first = first_difference(made_)) return *first;

    // Looking at every tensor keeps an engine from fusing, which may have been the cause. So look
    // only at those that cross one cut, and move the cut.
    std::optional<Divergence> earliest;
    for (std::size_t low = 0, high = order().size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (auto found = first_difference(crossing_after(middle))) {
        high = middle;
        earliest = std::move(found);
        earliest->only_when_fused = true;
      } else {
        low = middle + 1;
      }
    }
    return earliest.value_or(
        Divergence{.reason = fmt::format("it agrees with {} at every operator of this model",
                                         examiner_->reference().name())});
  }

 private:
  const std::vector<std::size_t>& order() const { return ours_->dataflow().live_operators(); }

  std::vector<Watched> crossing_after(std::size_t step) const {
    std::set<ValueId> needed(ours_->graph().outputs.begin(), ours_->graph().outputs.end());
    for (const std::size_t op : std::span(order()).subspan(step + 1))
      needed.insert(ours_->dataflow().operands(op).begin(), ours_->dataflow().operands(op).end());
    std::vector<Watched> crossing = made_;
    std::erase_if(crossing, [&](const Watched& made) {
      return made.step > step || !needed.contains(made.ours);
    });
    return crossing;
  }

  // In coarse arithmetic, small inner tensors stray past the limits without harm. The fault is
  // where the error first comes near to that of the outputs.
  double least_to_blame(std::span<const Watched> watched,
                        std::span<const Judgement> judgements) const {
    constexpr double kOfOutputs = 0.5;
    if (examiner_->arithmetic() == Arithmetic::kSingle || batch_.tolerance) return 0;
    double worst = 0;
    for (std::size_t i = 0; i < watched.size(); ++i) {
      const Judgement& judgement = judgements[i];
      if (judgement.differs() && judgement.closeness && !decisions_.is_decided[watched[i].ours] &&
          std::ranges::count(ours_->graph().outputs, watched[i].ours) != 0)
        worst = std::max(worst, judgement.closeness->relative_error);
    }
    return kOfOutputs * std::min(worst, 1.0);
  }

  std::optional<Divergence> first_difference(std::vector<Watched> watched) const {
    // What follows a decision may differ by a near tie alone, so it is blamed last.
    std::ranges::stable_partition(
        watched, [&](const Watched& made) { return !decisions_.is_decided[made.ours]; });
    InnerPairs pairs;
    for (const Watched& made : watched) {
      pairs.ours.push_back(made.ours);
      pairs.theirs.push_back(made.theirs);
    }
    const std::vector<Judgement> judgements = examiner_->judge_inner(batch_, pairs);
    const double least = least_to_blame(watched, judgements);
    const auto first = std::ranges::find_if(judgements, [&](const Judgement& judgement) {
      return judgement.differs() && (!judgement.closeness || !judgement.is_real ||
                                     judgement.closeness->relative_error >= least);
    });
    if (first == judgements.end()) return std::nullopt;
    const std::size_t index = watched[first - judgements.begin()].op;
    const Operator& op = ours_->graph().operators[index];
    return Divergence{index, op.type, ours_->model().label_of(op), first->reason};
  }

  const Examiner* examiner_;
  const Anatomy* ours_;
  Decisions decisions_ = find_decisions(*ours_);
  Batch batch_;
  std::vector<Watched> made_;
};

}  // namespace

Divergence locate(const Examiner& examiner, Batch batch) {
  for (const Implementation* side : {&examiner.candidate(), &examiner.reference()}) {
    if (side->anatomy() == nullptr)
      return {.reason = "only a single model that has a graph can be looked into"};
    if (const ModelFormat format = side->anatomy()->model().format; !can_be_cut(format))
      return {.reason = fmt::format("nnlap cannot look into {}", traits_of(format).description)};
  }
  for (std::vector<Tensors>* samples : {&batch.ours, &batch.theirs, &batch.foils})
    samples->resize(std::min(samples->size(), kMostLocatingSamples));
  try {
    Divergence divergence = Locator(examiner, std::move(batch)).find();
    divergence.against = examiner.reference().name();
    return divergence;
  } catch (const Error& error) {
    return {.reason =
                "with its inner tensors as outputs, the model did not run: " + error.message()};
  }
}

}  // namespace nnlap::verify
