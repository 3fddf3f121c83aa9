#include "host/verify/inquiry.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "host/verify/locate.h"

namespace nnlap::verify {
namespace {

// Full precision shows a fault on any input that moves the output. Coarser arithmetic is judged by
// statistics, which are the better for as many probes as fit in a short time.
constexpr std::size_t kLeastProbes = 3;
constexpr std::size_t kMostProbes = 23;
constexpr Nanoseconds kTimeForProbes = 250 * kMillisecond;
constexpr Nanoseconds kTimeForElement = 25;  // To make one, or to judge one.

// An output that only a tie lets pass gets this many, however slow or busy the device is.
constexpr std::size_t kProbesAfterTie = 12;

// Past this, inner tensors are tried without trying inputs of other ranges first.
constexpr Nanoseconds kTimeForOtherRanges = 250 * kMillisecond;

// Stands for a probe where a sample's number is expected.
constexpr std::size_t kProbe = static_cast<std::size_t>(-1);

bool any_differs(std::span<const Judgement> judgements) {
  return std::ranges::any_of(judgements, &Judgement::differs);
}

bool is_in_doubt(const Judgement& output) {
  return output.status == Agreement::kUnchecked && output.doubt != Doubt::kInherent;
}

bool is_excused(const Judgement& output) { return output.passes() && !output.through.empty(); }

// An output that is equal on both sides may differ by its inner tensors, and an error of 0 would
// then speak against the verdict.
void drop_unrelated_figures(OutputAgreement& output) {
  if (output.status != Agreement::kDiffers || !output.closeness || output.closeness->unequal != 0)
    return;
  output.closeness.reset();
  output.top.reset();
}

void withhold(Judgement& judgement, std::string reason) {
  judgement.adopt_verdict({{.reason = std::move(reason)}, Doubt::kStill});
}

}  // namespace

Inquiry::Inquiry(Implementation& candidate, Implementation& reference,
                 std::optional<double> tolerance)
    : examiner_(candidate, reference), tolerance_(tolerance) {
  for (const TensorSpec& spec : candidate.interface().outputs)
    outputs_.push_back({{.name = spec.name}});
}

bool Inquiry::is_settled() const {
  return any_differs(outputs_) || std::ranges::none_of(outputs_, is_in_doubt);
}

std::size_t Inquiry::affordable_probes() const {
  if (examiner_.arithmetic() == Arithmetic::kSingle) return kLeastProbes;
  Implementation& reference = examiner_.reference();
  const auto first = std::span(reference.inputs().samples).first(1);
  Nanoseconds each = 1;
  for (const Tensors& tensors : {first.front(), reference.run(first).front()}) {
    for (const HeldTensor& tensor : tensors) each += kTimeForElement * tensor->count();
  }
  // A selection takes further sessions, which run each probe again.
  each += reference.run_time() * (examiner_.needs_scores() ? 2 : 1);
  return std::clamp<std::size_t>(kTimeForProbes / each, kLeastProbes, kMostProbes);
}

std::vector<Tensors> Inquiry::make_probes(Reach reach, std::size_t count) const {
  std::vector<Tensors> probes;
  while (probes.size() < count) probes.push_back(examiner_.probes().make(reach, probes.size()));
  return probes;
}

std::optional<Inquiry::Judgements> Inquiry::try_judging(const Batch& batch) {
  try {
    return examiner_.judge_outputs(batch);
  } catch (const Error& error) {
    obstacle_ = error.message();
    return std::nullopt;
  }
}

void Inquiry::record(const Batch& batch, const Judgements& judgements) {
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].merge_verdict(judgements[i]);
  const auto first = std::ranges::find_if(judgements, &Judgement::differs);
  if (differing_ || first == judgements.end()) return;
  differing_ = batch;
  for (std::vector<Tensors>* samples : {&differing_->ours, &differing_->theirs})
    std::swap(samples->front(), (*samples)[first->sample]);
}

// Samples that are few, or much alike, understate the signal, and so make any error look large.
void Inquiry::reconsider(Batch& batch, Judgements& judgements) {
  if (batch.tolerance || !any_differs(judgements)) return;
  batch.foils = make_probes(Reach::kUsual, std::min(kLeastProbes, batch.ours.size()));
  while (batch.foils.size() < batch.ours.size())
    batch.foils.push_back(batch.foils[batch.foils.size() - kLeastProbes]);
  const std::optional<Judgements> again = try_judging(batch);
  for (std::size_t i = 0; again && i < judgements.size(); ++i) {
    if (judgements[i].differs() && !(*again)[i].differs())
      withhold(judgements[i], "the samples are too much alike to show a fault");
  }
}

// Returns false, with no evidence taken, if an engine fails on any of the samples.
bool Inquiry::examine_together(std::span<const std::size_t> numbers) {
  Batch batch{.tolerance = tolerance_};
  for (const std::size_t number : numbers) {
    batch.ours.push_back(examiner_.candidate().inputs().samples[number]);
    batch.theirs.push_back(examiner_.reference().inputs().samples[number]);
  }
  std::optional<Judgements> judgements = try_judging(batch);
  if (!judgements) return false;
  const bool known_to_differ = differing_.has_value();
  if (!known_to_differ) reconsider(batch, *judgements);
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    outputs_[i].merge_figures((*judgements)[i]);
    // This difference was not reconsidered, so it proves nothing.
    if (known_to_differ && (*judgements)[i].differs())
      withhold((*judgements)[i], "another differs");
  }
  record(batch, *judgements);
  for (Judgement& output : outputs_) {
    if (output.differs() && !known_to_differ) output.sample = numbers[output.sample];
  }
  samples_ += numbers.size();
  return true;
}

void Inquiry::leave_unjudged(std::size_t number, const std::string& cause) {
  unjudged_.try_emplace(number, split(cause, '\n').front());
}

void Inquiry::examine_given(std::span<const std::size_t> numbers) {
  if (examine_together(numbers)) return;
  // The samples that the reference can run stay in one batch, since they are each other's foils.
  Implementation& reference = examiner_.reference();
  std::vector<std::size_t> runnable;
  for (const std::size_t number : numbers) {
    try {
      reference.run(std::span(reference.inputs().samples).subspan(number, 1));
      runnable.push_back(number);
    } catch (const Error& error) {
      leave_unjudged(number, fmt::format("{} failed: {}", reference.name(), error.message()));
    }
  }
  if (runnable.empty() || examine_together(runnable)) return;
  for (const std::size_t number : runnable) leave_unjudged(number, obstacle_);
}

// A model is quantised for the values of real data, and probes may go beyond those. A fault shows
// on gentler probes too.
Inquiry::Judgements Inquiry::judge_probes(Batch& batch) {
  Judgements judgements = examiner_.judge_outputs(batch);
  if (examiner_.arithmetic() != Arithmetic::kRequantized || !any_differs(judgements))
    return judgements;
  Batch gentle = examiner_.batch_of(make_probes(Reach::kGentle, batch.ours.size()));
  gentle.tolerance = batch.tolerance;
  std::optional<Judgements> again = try_judging(gentle);
  if (!again || any_differs(*again) || std::ranges::any_of(*again, is_in_doubt)) return judgements;
  batch = std::move(gentle);
  return *std::move(again);
}

// With no samples of the user's, the first that is timed and some probes stand in for them.
void Inquiry::examine_generated() {
  const InputSet& inputs = examiner_.reference().inputs();
  const auto batch_with = [&](std::size_t probes) {
    std::vector<Tensors> samples = make_probes(Reach::kUsual, probes);
    const bool requantized = examiner_.arithmetic() == Arithmetic::kRequantized;
    samples.insert(samples.begin(), requantized ? examiner_.probes().snapped(inputs.samples.front())
                                                : inputs.samples.front());
    Batch batch = examiner_.batch_of(std::move(samples));
    batch.tolerance = tolerance_;
    return batch;
  };
  Judgements judgements;
  try {
    // The probes are judged as one batch, so a tie is looked for before the few are judged in vain.
    usual_ = batch_with(affordable_probes());
    const auto has_few = [&] { return usual_.ours.size() <= kProbesAfterTie; };
    if (has_few() && examiner_.may_be_tied(usual_)) usual_ = batch_with(kProbesAfterTie);
    judgements = judge_probes(usual_);
    // A tie may also show on gentler probes alone, or at a threshold.
    if (has_few() && !any_differs(judgements) && std::ranges::any_of(judgements, is_excused)) {
      usual_ = batch_with(kProbesAfterTie);
      judgements = judge_probes(usual_);
    }
  } catch (const Error& error) {
    obstacle_ = error.message();
    usual_ = {};
    std::vector<std::size_t> timed(inputs.grows ? 1 : inputs.samples.size());
    std::iota(timed.begin(), timed.end(), 0);
    examine_given(timed);
    return;
  }
  samples_ = 1;
  probes_ = usual_.ours.size() - 1;
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].merge_figures(judgements[i]);
  record(usual_, judgements);
  for (Judgement& output : outputs_) output.sample = output.sample == 0 ? 0 : kProbe;
}

// From 0 to 1 may be a corner of what a float input takes, in which two channels move alike and
// quantised weights hide the rest. Two sides with the same scales must agree on any input.
// An output that other data moves says nothing of what an integer does that never moved.
bool Inquiry::always_counts(Reach reach) const {
  if (reach == Reach::kIntegers) return examiner_.probes().has_still_integer();
  return reach == Reach::kUsual ||
         (reach == Reach::kSigned && examiner_.arithmetic() == Arithmetic::kQuantized &&
          examiner_.reference().inputs().given_samples == 0);
}

void Inquiry::examine_probes(Reach reach) {
  Judgements judgements;
  Batch batch;
  try {
    batch = examiner_.batch_of(make_probes(reach, affordable_probes() + 1));
    judgements = judge_probes(batch);
    // The user's limit is for the samples, and excuses the probes as well.
    batch.tolerance = tolerance_;
    if (tolerance_ && any_differs(judgements)) judgements = examiner_.judge_outputs(batch);
  } catch (const Error& error) {
    obstacle_ = error.message();
    return;
  }
  probes_ += batch.ours.size();
  const Arithmetic arithmetic = examiner_.arithmetic();
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    // Values far from those that a model expects may overflow a narrow type on one side alone.
    const bool may_mislead = arithmetic == Arithmetic::kRequantized ||
                             (reach == Reach::kPixels && arithmetic != Arithmetic::kSingle);
    if (!is_in_doubt(outputs_[i]) && (!always_counts(reach) || may_mislead)) {
      judgements[i] = outputs_[i];
    } else if (judgements[i].differs() && may_mislead) {
      withhold(judgements[i],
               "the samples are too much alike to show a fault, and it differs only on probes, "
               "which the model may not be made for");
    } else if (judgements[i].differs()) {
      outputs_[i].merge_figures(judgements[i]);
    }
  }
  record(batch, judgements);
  for (Judgement& output : outputs_) output.sample = kProbe;
  if (reach == Reach::kUsual) usual_ = std::move(batch);
}

void Inquiry::examine_witnesses() {
  for (std::size_t i = 0; i < outputs_.size() && !usual_.ours.empty() && !differing_; ++i) {
    if (outputs_[i].doubt != Doubt::kStill) continue;
    try {
      Judgement shown = examiner_.judge_witnesses(usual_, i, outputs_[i]);
      if (shown.status == Agreement::kUnchecked) continue;
      if (shown.differs()) differing_ = usual_;
      shown.sample = kProbe;
      outputs_[i].adopt_verdict(shown);
    } catch (const Error& error) {
      obstacle_ = error.message();
    }
  }
}

void Inquiry::examine_further() {
  start_ = now();
  if (examiner_.reference().inputs().given_samples == 0) {
    examine_generated();
  } else if (samples_ != 0 && !is_settled()) {
    examine_probes(Reach::kUsual);
  }
  for (const Reach reach : {Reach::kIntegers, Reach::kCounts, Reach::kSigned, Reach::kPixels}) {
    const bool in_time = reach == Reach::kIntegers || reach == Reach::kCounts ||
                         now() - start_ < kTimeForOtherRanges;
    const bool wanted = !is_settled() || (!differing_ && always_counts(reach));
    if (samples_ != 0 && wanted && in_time && examiner_.probes().can_reach(reach))
      examine_probes(reach);
  }
  if (!is_settled()) examine_witnesses();
}

Check Inquiry::conclude(Notices& notices) const {
  Check check{.against = examiner_.reference().name(),
              .outputs = {outputs_.begin(), outputs_.end()},
              .samples = samples_,
              .probes = probes_};
  for (OutputAgreement& output : check.outputs) drop_unrelated_figures(output);
  if (const auto first = std::ranges::find_if(outputs_, &Judgement::differs);
      first != outputs_.end()) {
    const auto others = std::ranges::count_if(outputs_, &Judgement::differs) - 1;
    std::string where =
        samples_ + unjudged_.size() > 1 ? fmt::format(" on sample {}", first->sample) : "";
    if (first->sample == kProbe) where = " on a probe";
    check.status = Agreement::kDiffers;
    notices.warn(
        WarningCode::kDiffers,
        fmt::format("output '{}' differs from that of {}{}: {}{}", first->name, check.against,
                    where, first->reason, others == 0 ? "" : fmt::format(" (and {} more)", others)),
        "give real data with --input; --expect finds which is right, and `compare --locate` where "
        "they part");
    return check;
  }
  if (outputs_.empty()) return {.reason = "the model has no outputs"};
  if (samples_ == 0)
    return {.reason = fmt::format("{} failed: {}", check.against, split(obstacle_, '\n').front())};
  if (!unjudged_.empty()) {
    const auto& [number, cause] = *unjudged_.begin();
    check.reason =
        fmt::format("{} of {} samples could not be judged, the first being sample {}: {}",
                    unjudged_.size(), samples_ + unjudged_.size(), number, cause);
    return check;
  }
  auto doubtful = std::ranges::find_if(outputs_, is_in_doubt);
  const auto is_evidence = [](const Judgement& j) {
    return j.passes() && j.doubt != Doubt::kFixed;
  };
  if (doubtful == outputs_.end() && std::ranges::none_of(outputs_, is_evidence))
    doubtful = std::ranges::find(outputs_, Doubt::kInherent, &Judgement::doubt);
  if (doubtful == outputs_.end()) {
    check.status = Agreement::kPass;
  } else {
    check.reason = fmt::format("output '{}': {}{}", doubtful->name, doubtful->reason,
                               obstacle_.empty() ? "" : "; a further run failed");
  }
  return check;
}

std::optional<Divergence> Inquiry::locate() const {
  return differing_ ? std::optional(verify::locate(examiner_, *differing_)) : std::nullopt;
}

}  // namespace nnlap::verify
