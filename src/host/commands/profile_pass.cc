#include "host/commands/profile_pass.h"

#include <algorithm>

#include "core/base/atomic_file.h"
#include "core/cutting/assemble.h"
#include "core/cutting/sub_model.h"
#include "core/model/read.h"
#include "host/measure/diagnosis.h"
#include "host/workload/subject.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kProfileTime = kSecond;
constexpr std::int64_t kLeastProfiledRuns = 5;
constexpr std::int64_t kMostProfiledRuns = 2000;
constexpr std::int64_t kMostCalls = 50'000;  // Engines keep every event in memory.
constexpr std::int64_t kMostTurns = 10;

std::int64_t runs_to_profile(const Entrant& entrant, const TimingRequest& timing) {
  std::int64_t operators = 1;
  for (const Part& part : entrant.setup().workload->parts)
    operators += std::ssize(part.model.operators_under(part.signature.subgraph));
  const auto fitting =
      static_cast<std::int64_t>(static_cast<double>(timing.time.value_or(kProfileTime)) /
                                entrant.result.timing->summary.median);
  const std::int64_t most =
      std::clamp(kMostCalls / operators, kLeastProfiledRuns, kMostProfiledRuns);
  return std::min(timing.runs.value_or(std::max(fitting, kLeastProfiledRuns)), most);
}

// One entrant's two workers.
class ProfiledPair {
 public:
  ProfiledPair(Entrant& entrant, const RunRequest& request)
      : entrant_(&entrant),
        stepwise_(request.profile_stepwise),
        steps_(std::max<std::int64_t>(entrant.setup().inputs.steps, 1)),
        runs_left_(runs_to_profile(entrant, request.timing)),
        turn_(stepwise_ ? 1
                        : std::max(kLeastProfiledRuns, (runs_left_ + kMostTurns - 1) / kMostTurns)),
        plain_(entrant.setup().open(entrant.plan, entrant.result.label)),
        profiled_(entrant.setup().open(with_profiler(entrant.plan), label())) {
    // OpenVINO's means are rounded, so the warm-up can be taken out of them only if it is short.
    for (LiveSession* trial : {&plain_, &profiled_}) {
      trial->run({.stage = Mark::kFirstRun});
      if (!stepwise_)
        run(*trial, std::max<std::int64_t>(2, runs_left_ / kMostTurns), Mark::kWarmup);
    }
  }

  Entrant& entrant() const { return *entrant_; }

  void take_turn() {
    if (runs_left_ <= 0) return;
    const std::int64_t runs = std::min(turn_, runs_left_);
    if (!stepwise_) plain_times_.push_back(median_time(run(plain_, runs, Mark::kCheck)));
    const protocol::Block block = run(profiled_, runs, Mark::kProfile);
    profiled_times_.push_back(median_time(block));
    runs_left_ -= std::ssize(block.times);
    runs_ += std::ssize(block.times);
  }

  void finish(Observer& observer) {
    const KernelProfile kernels = profiled_.finish_profile();
    const std::vector<Segment> cuts = cuts_of_plan();
    Attribution attribution = attribute(kernels, cuts.empty() ? models() : models_of(cuts));
    if (!cuts.empty()) renumber(cuts, kernels, attribution);
    observer.on_profile(label(), kernels, attribution);
    Result& result = entrant_->result;
    Profile& profile = result.profile.emplace(std::move(attribution.profile));
    profile.runs = runs_;
    if (!kernels.caveat.empty()) result.notices.note(kernels.caveat);
    if (stepwise_ || kernels.source == KernelProfile::Source::kOwnPass) {
      profile.overhead.reset();
    } else if (kernels.source == KernelProfile::Source::kOwnProgram) {
      profile.overhead =
          estimate_unpaired_ratio(median_of(plain_times_), {}, profile.run_time, {}, 1);
    } else {
      profile.overhead = estimate_ratio({plain_times_}, {profiled_times_}, risk_for_each_pair(2));
    }
    if (std::ranges::count(entrant_->plan.segments, "vmfb", &Segment::format) != 0)
      result.notices.note(
          "IREE's profile comes from its own benchmark program, on the first sample");
    diagnose_profile(profile, result.notices);
    if (entrant_->setup().inputs.shapes_vary())
      result.notices.note("shapes differ between runs, so the profile gives no shapes or rates");
  }

 private:
  std::string label() const { return entrant_->result.label + ", profiled"; }

  Plan with_profiler(Plan plan) {
    for (Segment& segment : plan.segments) {
      segment.profile_folder = folder_.path() / std::to_string(&segment - plan.segments.data());
    }
    return plan;
  }

  // In whole sequences.
  protocol::Block run(LiveSession& trial, std::int64_t runs, Mark stage) const {
    return trial.run({.most_runs = (runs + steps_ - 1) / steps_ * steps_,
                      .duration = std::numeric_limits<Nanoseconds>::max(),
                      .restart = true,
                      .stage = stage,
                      .draw = entrant_->lane->draw_from(runs_)});
  }

  static double median_time(const protocol::Block& block) {
    return median_of(std::vector<double>(block.times.begin(), block.times.end()));
  }

  // Empty unless the model is cut.
  std::vector<Segment> cuts_of_plan() const {
    const std::optional<PlanRecord>& plan = entrant_->result.backend.plan;
    if (!plan || plan->placement.is_whole()) return {};
    const auto& [model, signature] = entrant_->setup().workload->parts.front();
    return assemble(CutGraph(model, signature, entrant_->setup().inputs.first_shapes(),
                             plan->placement.tensors),
                    plan->placement)
        .segments;
  }

  std::vector<ProfiledModel> models_of(std::span<const Segment> cuts) {
    std::vector<ProfiledModel> models;
    for (const Segment& cut : cuts) {
      const std::filesystem::path path =
          folder_.path() / fmt::format("{}.{}", models.size(), cut.format);
      replace_file(path, standalone_file(entrant_->setup().workload->parts.front().model, cut));
      Part& part = rewritten_.emplace_back(read_model(path));
      part.signature = part.model.signatures.front();
      std::vector<Shape> shapes;
      for (const TensorSpec& input : cut.inputs) shapes.push_back(*input.shape);
      models.push_back({&part.model, &part.signature, values_of(part, shapes)});
    }
    return models;
  }

  // From the numbers of the cuts' operators to those of the model's.
  static void renumber(std::span<const Segment> cuts, const KernelProfile& kernels,
                       Attribution& attribution) {
    for (std::size_t kernel = 0; kernel < kernels.kernels.size(); ++kernel)
      attribution.profile.operators[attribution.rows[kernel]].segment =
          kernels.kernels[kernel].segment;
    for (OperatorTime& row : attribution.profile.operators) {
      if (!row.place) continue;
      const Cut& cut = *cuts[std::exchange(row.place->part, 0)].cut;
      if (row.place->graph == 0) row.place = {0, cut.graph, cut.operators.at(row.place->index)};
    }
  }

  std::vector<ProfiledModel> models() {
    const Setup& setup = entrant_->setup();
    std::vector<ProfiledModel> models;
    for (const Segment& segment : entrant_->plan.segments) {
      const Part* part = &setup.workload->parts[models.size()];
      if (part->model.format == ModelFormat::kCircle && segment.format == "tflite") {
        // The engine numbers the operators of the file that it was given.
        Part& rewritten = rewritten_.emplace_back(read_model(segment.path), part->signature);
        part = &rewritten;
      }
      const auto shapes = part_shapes(*setup.workload, models.size(), setup.inputs.first_shapes());
      const bool known = !setup.inputs.shapes_vary() && !is_opaque(*setup.workload);
      models.push_back({&part->model, &part->signature,
                        known ? values_of(*part, shapes) : std::vector<TensorSpec>()});
    }
    return models;
  }

  Entrant* entrant_;
  bool stepwise_;
  std::int64_t steps_;
  std::int64_t runs_left_;
  std::int64_t turn_;
  std::int64_t runs_ = 0;
  TemporaryFolder folder_;
  LiveSession plain_;
  LiveSession profiled_;
  std::vector<double> plain_times_;
  std::vector<double> profiled_times_;
  std::deque<Part> rewritten_;
};

}  // namespace

void run_profile_pass(std::deque<Entrant>& entrants, const RunRequest& request) {
  std::deque<ProfiledPair> pairs;
  request.observer->on_progress("profiling", std::nullopt);
  for (Entrant& entrant : entrants) entrant.attempt([&] { pairs.emplace_back(entrant, request); });
  for (std::int64_t turn = 0; turn < kMostTurns; ++turn) {
    request.observer->on_progress("profiling", static_cast<double>(turn) / kMostTurns);
    for (ProfiledPair& pair : pairs) pair.entrant().attempt([&] { pair.take_turn(); });
  }
  for (ProfiledPair& pair : pairs) pair.entrant().attempt([&] { pair.finish(*request.observer); });
}

}  // namespace nnlap
