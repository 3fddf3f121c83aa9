#include "host/accuracy/assessor.h"

#include <array>
#include <limits>

#include "core/base/hash.h"
#include "core/stats/shuffle.h"
#include "host/accuracy/label_tally.h"
#include "host/accuracy/scorecard.h"
#include "host/accuracy/spool.h"
#include "host/accuracy/translator.h"

namespace nnlap {
namespace {

using accuracy::Answer;
using accuracy::Labelling;
using accuracy::LabelTally;
using accuracy::Scores;
using accuracy::TaskScores;
using verify::Coding;

// The original and the candidate take turns by batches, since a memory limit may have room for only
// one of their workers.
constexpr std::size_t kMostCasesInBatch = 64;
constexpr std::size_t kMostBytesInBatch = std::size_t{16} << 20U;
constexpr Nanoseconds kMostTimeForBatch = kSecond;

// Whether the budget is clearly missed is asked after this many samples, and half as many again.
constexpr std::size_t kFirstLook = 12;

// A sample as the standard takes it, and the original's outputs if there is an original.
struct Case {
  Tensors sample;
  Tensors original;
};

std::size_t bytes_in(const Tensors& tensors) {
  std::size_t bytes = 0;
  for (const HeldTensor& tensor : tensors) bytes += tensor->bytes.size();
  return bytes;
}

std::vector<Shape> shapes_in(const Tensors& tensors) {
  std::vector<Shape> shapes;
  for (const HeldTensor& tensor : tensors) shapes.push_back(tensor->shape);
  return shapes;
}

}  // namespace

struct Assessor::State {
  std::optional<Assessed> original;
  const Setup* standard;
  OutputRequest request;
  std::vector<std::size_t> samples;
  Observer* observer;
  Notices* notices;
  std::vector<Coding> codings = accuracy::codings_of(*standard);

  accuracy::Spool spool;  // By turn: the inputs, and then the original's outputs.
  bool is_surveyed = false;
  std::vector<accuracy::OutputGroup> groups;
  std::optional<Labelling> labelling;
  std::string samples_hash;
  std::optional<Scores> original_scores;
  std::size_t original_scored = 0;

  class Pass;

  const Dataset& dataset() const { return *standard->inputs.dataset; }
  bool has_command() const { return !request.accuracy.score_command.empty(); }

  Case case_at(std::size_t turn);
  std::vector<Case> batch_from(std::size_t turn, std::size_t end, Nanoseconds deadline);
  void survey(const Case& first, const Answer& candidates);
  void save(accuracy::ScoreFolder& folder, std::size_t turn, const Answer& answer) const;
  Scores score_original(std::size_t count);
};

Case Assessor::State::case_at(std::size_t turn) {
  if (const auto kept = spool.find(turn)) {
    const auto outputs = kept->begin() + std::ssize(standard->interface->inputs);
    return {{kept->begin(), outputs}, {outputs, kept->end()}};
  }
  Case made{dataset().at(samples[turn])};
  if (original) {
    made.original = in_context(
        fmt::format("the original, {}, on {}", original->name, dataset().name_of(samples[turn])),
        [&] { return original->run(made.sample); });
  }
  Tensors all = made.sample;
  all.insert(all.end(), made.original.begin(), made.original.end());
  spool.keep(turn, all);
  return made;
}

// Small at first, so that a candidate that is soon given up wastes little.
std::vector<Case> Assessor::State::batch_from(std::size_t turn, std::size_t end,
                                              Nanoseconds deadline) {
  const Nanoseconds start = now();
  const Nanoseconds time = std::min(kMostTimeForBatch, (deadline - start) / 2);
  const std::size_t most = std::min({end - turn, kMostCasesInBatch, std::max(turn, kFirstLook)});
  std::vector<Case> batch;
  std::size_t bytes = 0;
  while (batch.empty() ||
         (batch.size() < most && bytes < kMostBytesInBatch && now() - start < time)) {
    const Case& added = batch.emplace_back(case_at(turn + batch.size()));
    bytes += bytes_in(added.sample) + bytes_in(added.original);
  }
  return batch;
}

// Only a run tells the outputs' shapes.
void Assessor::State::survey(const Case& first, const Answer& candidates) {
  if (is_surveyed) return;
  const AccuracyRequest& asked = request.accuracy;
  if (original)
    groups = accuracy::group_outputs(*standard, first.sample, {first.original, codings});
  if (asked.labels) {
    labelling = accuracy::read_labelling(*standard, asked, codings,
                                         shapes_in(original ? first.original : candidates.tensors),
                                         first.sample, *notices);
  }
  if (groups.empty() && !labelling && !has_command()) {
    throw usage_error("the model has no output that can be set against the original's")
        .with_hint("outputs that are random, or are not tensors, need --score");
  }
  const std::string texts =
      dataset().hash() + accuracy::ScoreCommand::parse(asked.score_command).typed;
  const std::vector<std::uint64_t> order(samples.begin(), samples.end());
  const auto labels = labelling ? std::span(labelling->labels) : std::span<std::int32_t>();
  samples_hash = content_hash(std::array{std::as_bytes(std::span(texts)),
                                         std::as_bytes(std::span(order)), std::as_bytes(labels)});
  is_surveyed = true;
}

void Assessor::State::save(accuracy::ScoreFolder& folder, std::size_t turn,
                           const Answer& answer) const {
  const std::size_t sample = samples[turn];
  folder.add(sample, dataset().name_of(sample),
             labelling ? std::optional(labelling->labels[sample]) : std::nullopt,
             standard->interface->outputs, answer);
}

Scores Assessor::State::score_original(std::size_t count) {
  if (original_scores && count < original_scores->by_sample.size()) {
    const auto first = std::span(original_scores->by_sample).first(count);
    return Scores::of({first.begin(), first.end()});
  }
  if (count != original_scored) {
    accuracy::ScoreFolder folder;
    for (std::size_t turn = 0; turn < count; ++turn)
      save(folder, turn, {case_at(turn).original, codings});
    original_scores = folder.score(request.accuracy.score_command);
    original_scored = count;
  }
  return *original_scores;
}

// One candidate's way through the samples.
class Assessor::State::Pass {
 public:
  Pass(State& state, const Assessed& candidate)
      : state_(&state),
        translator_(candidate, *state.standard),
        is_original_(state.original && candidate.setup == state.original->setup &&
                     candidate.name == state.original->name) {}

  std::size_t turn() const { return turn_; }

  void take(const Case& next) {
    const Answer theirs{next.original, state_->codings};
    const std::size_t sample = state_->samples[turn_];
    const Answer ours = is_original_ ? theirs : answer_for(sample, next);
    if (turn_ == 0) begin(next, ours);
    std::vector<accuracy::Likeness> likenesses;
    for (const accuracy::OutputGroup& group : state_->groups)
      likenesses.push_back(
          likeness_of(group, ours, theirs, *state_->standard->interface, next.sample));
    scorecard_->add(likenesses);
    if (state_->has_command() && !is_original_) state_->save(folder_, turn_, ours);
    if (our_labels_) require_one_item(sample, next.sample, state_->original ? theirs : ours);
    if (our_labels_) our_labels_->add(ours, state_->labelling->labels[sample]);
    if (their_labels_) their_labels_->add(theirs, state_->labelling->labels[sample]);
    ++turn_;
  }

  bool has_clearly_missed() const {
    return scorecard_->has_clearly_missed(state_->has_command() ? TaskScores{} : label_scores());
  }

  Accuracy finish() {
    if (const auto& labels = their_labels_ ? their_labels_ : our_labels_;
        labels && labels->is_at_chance()) {
      state_->notices->note(
          "top-1 is no better than chance; check the order of the classes, and how the samples are "
          "scaled (--image-mean, --image-scale)");
    }
    return scorecard_->sum_up(state_->has_command() ? command_scores() : label_scores());
  }

 private:
  Answer answer_for(std::size_t sample, const Case& next) const {
    try {
      return translator_.answer(sample, next.sample, next.original);
    } catch (const Error& error) {
      throw error.with_context("on " + state_->dataset().name_of(sample));
    }
  }

  void require_one_item(std::size_t sample, const Tensors& inputs, const Answer& answer) const {
    const std::size_t port = state_->labelling->output->port;
    const std::int64_t items =
        accuracy::items_in(state_->codings[port], answer.tensors[port]->shape, inputs);
    if (items == 1) return;
    throw usage_error("{} is a batch of {}, but has one label", state_->dataset().name_of(sample),
                      items)
        .with_hint("give one item in each sample");
  }

  void begin(const Case& first, const Answer& ours) {
    state_->survey(first, ours);
    scorecard_.emplace(state_->groups, state_->request, is_original_);
    if (!state_->labelling || state_->has_command()) return;
    our_labels_.emplace(*state_->labelling->output);
    if (state_->original) their_labels_ = our_labels_;
  }

  std::optional<TaskScores> label_scores() const {
    if (!our_labels_) return std::nullopt;
    const std::size_t port = state_->labelling->output->port;
    TaskScores task{AccuracyMetric::kTop1, port, state_->codings[port].spec.name,
                    Scores::of(our_labels_->hits(1))};
    if (their_labels_) task.theirs = Scores::of(their_labels_->hits(1));
    task.is_at_chance = their_labels_ && their_labels_->is_at_chance();
    if (our_labels_->has_top5()) task.top5 = our_labels_->hits(LabelTally::kTopFew);
    return task;
  }

  TaskScores command_scores() {
    state_->observer->on_progress("scoring the outputs", std::nullopt);
    TaskScores task{AccuracyMetric::kScore};
    if (state_->original) task.theirs = state_->score_original(turn_);
    task.ours = is_original_ ? *task.theirs : folder_.score(state_->request.accuracy.score_command);
    return task;
  }

  State* state_;
  accuracy::Translator translator_;
  bool is_original_;
  std::size_t turn_ = 0;
  std::optional<accuracy::Scorecard> scorecard_;
  std::optional<LabelTally> our_labels_;
  std::optional<LabelTally> their_labels_;
  accuracy::ScoreFolder folder_;
};

Assessor::Assessor(std::optional<Assessed> original, const Setup& standard, OutputRequest request,
                   std::vector<std::size_t> samples, Observer& observer, Notices& notices)
    : state_(std::make_unique<State>(std::move(original), &standard, std::move(request),
                                     std::move(samples), &observer, &notices)) {
  if (!standard.inputs.dataset || state_->samples.empty())
    throw usage_error("accuracy is measured on the samples of --input, and none is given");
}

Assessor::Assessor(Assessor&&) noexcept = default;
Assessor& Assessor::operator=(Assessor&&) noexcept = default;
Assessor::~Assessor() = default;

void Assessor::expect_one_candidate() {
  if (!state_->original || !state_->has_command()) state_->spool.seal();
}

Accuracy Assessor::assess(const Assessed& candidate, const AssessLimits& limits) {
  State& state = *state_;
  const std::size_t available = state.samples.size();
  const std::size_t end = std::clamp<std::size_t>(limits.samples.value_or(available), 1, available);
  const Nanoseconds deadline =
      limits.time ? now() + *limits.time : std::numeric_limits<Nanoseconds>::max();
  State::Pass pass(state, candidate);
  std::size_t next_look = kFirstLook;
  const auto is_over = [&] {
    if (pass.turn() == end || now() >= deadline) return true;
    if (!limits.stops_once_missed || pass.turn() < next_look) return false;
    next_look += next_look / 2;
    return pass.has_clearly_missed();
  };
  for (bool over = false; !over;) {
    state.observer->on_progress("measuring accuracy",
                                static_cast<double>(pass.turn()) / static_cast<double>(end));
    for (const Case& next : state.batch_from(pass.turn(), end, deadline)) {
      pass.take(next);
      over = is_over();
      if (over) break;
    }
  }
  Accuracy accuracy = pass.finish();
  accuracy.n = static_cast<std::int64_t>(pass.turn());
  accuracy.available = static_cast<std::int64_t>(available);
  accuracy.original = state.original ? state.original->name : "";
  accuracy.samples_hash = state.samples_hash;
  return accuracy;
}

void require_fit_labels(const Setup& setup, const AccuracyRequest& request) {
  if (!request.labels || !setup.inputs.dataset) return;
  const std::vector<Coding> codings = accuracy::codings_of(setup);
  std::vector<Shape> shapes;
  for (const Coding& coding : codings) {
    if (!coding.spec.shape) return;
    Shape& shape = shapes.emplace_back(*coding.spec.shape);
    if (!shape.empty() && shape.front() == kFreeDimension && shape.size() > 1) shape.front() = 1;
    if (!is_fixed(shape) || shape.empty()) return;
  }
  Notices unheard;
  accuracy::read_labelling(setup, request, codings, shapes, setup.inputs.samples.front(), unheard);
}

std::vector<std::size_t> assessment_order(std::size_t count) {
  const std::vector<std::uint32_t> order = shuffled_indices(count, 0);
  return {order.begin(), order.end()};
}

}  // namespace nnlap
