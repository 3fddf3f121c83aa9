#include "host/planner/costing.h"

#include <set>

#include "core/base/folders.h"
#include "host/planner/coarsening.h"
#include "host/planner/operator_times.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

constexpr std::size_t kMostPieces = 40;

bool has_adapter(const Measurement& single) {
  if (!single.error)
    return single.series.latest_session()->opened.engines.front().adapter.has_value();
  const BackendSpec& backend = single.description.backend;
  Runner& runner = *single.setup->runner;
  return !find_engine(runner, backend.engine).is_for_cpu(backend.variant) &&
         loads(runner, backend) && identify(runner, backend).adapter;
}

bool leaves_operators_to_cpu(const Measurement& single) {
  const auto& delegation = single.settings()->delegation;
  return delegation && delegation->delegated < delegation->operators;
}

// A backend whose outputs are wrong gets no part; one that fails may still run some.
std::vector<Target> targets_among(const std::deque<ComparedCandidate>& singles) {
  std::vector<Target> targets;
  std::set<std::string> falls_back;
  for (const Measurement& single : singles) {
    const BackendSpec& backend = single.description.backend;
    const std::optional<Error>& error = single.error;
    if (!error && leaves_operators_to_cpu(single)) falls_back.insert(backend.text());
    if (error ? error->fault() == Fault::kEngine && !backend.precision
              : single.verdicts.standing() != Standing::kWrong)
      targets.push_back({backend, !error, has_adapter(single)});
  }
  // A piece that an accelerator only hands back to the CPU is better given to a backend for that.
  if (std::ranges::any_of(
          targets, [](const Target& target) { return target.runs_whole && !target.accelerator; })) {
    for (Target& target : targets)
      target.runs_whole &= !(target.accelerator && falls_back.contains(target.backend.text()));
  }
  std::ranges::stable_partition(targets, &Target::runs_whole);
  return targets;
}

std::string why_none(const TrialCounts& trials) {
  if (trials.skipped > 0) return "the budget ran out before the costs were measured";
  if (trials.failed > 0)
    return "the backends failed on the cuts that were tried; --place shows why";
  return "it is one piece, or there is only one way to run its pieces";
}

class CostFinder {
 public:
  CostFinder(const std::deque<ComparedCandidate>& singles, const PlanRequest& request,
             Budget& budget, Notices& notices)
      : singles_(&singles),
        request_(&request),
        budget_(&budget),
        notices_(&notices),
        setup_(singles.front().setup),
        cache_(singles.front().description,
               request.cost_folder.empty() ? cache_folder() / "costs"
                                           : std::filesystem::path(request.cost_folder),
               request.remeasure, notices),
        keys_(*setup_->runner),
        targets_(targets_among(singles)) {}

  Costing find() && {
    const ExecTimes imported =
        request_->exec_time_in.empty() ? ExecTimes() : ExecTimes::read(request_->exec_time_in);
    costing_.predicted.resize(singles_->size());
    if (const auto error = why_uncuttable(*setup_)) {
      if (!request_->exec_time_out.empty()) throw error->with_context("--write-exec-time");
      costing_.why_no_split = error->message();
      if (!targets_.empty() && targets_.front().runs_whole)
        start_meter(Placement::whole(targets_.front().backend));
    } else {
      find_splits(imported);
    }
    if (meter_) costing_.trials = meter_->counts();
    return std::move(costing_);
  }

 private:
  void start_meter(Placement yardstick) {
    CostMeter::Context context{
        .setup = setup_,
        .settings = sampler_settings(request_->comparison.common, setup_->runner->device()),
        .cache = &cache_,
        .keys = &keys_,
        .budget = budget_,
        .notices = notices_};
    std::vector<std::size_t> able;
    std::vector<Placement> wholes;
    for (std::size_t i = 0; i < singles_->size(); ++i) {
      const Measurement& single = (*singles_)[i];
      if (single.error) continue;
      able.push_back(i);
      const int streams = single.candidate->streams();
      wholes.emplace_back(single.description.placement()).streams = streams;
      context.whole_kb = std::max(context.whole_kb, single.candidate->memory_kb / streams);
    }
    meter_.emplace(context, std::move(yardstick));
    const auto costs = meter_->measure(wholes, Budget::kProbing);
    for (std::size_t i = 0; i < able.size(); ++i) {
      if (costs[i]) costing_.predicted[able[i]] = costs[i]->time;
    }
  }

  void find_splits(const ExecTimes& imported) {
    const CutGraph graph = learn_cut_graph(*setup_);
    find_support(*setup_, graph, targets_, cache_, keys_, *budget_);
    if (targets_.empty()) {
      costing_.why_no_split = "no backend that gives right outputs is left to take a part";
      return;
    }
    const Pieces pieces = coarsen(graph, kinds_of_units(targets_), kMostPieces);
    const Placement yardstick = Probes(pieces, targets_).in_runs(0, pieces.size());
    start_meter(yardstick);

    Survey survey(pieces, targets_, *meter_);
    const std::size_t cpus = setup_->runner->device().cpus.size();
    if (pieces.size() > 1) {
      survey.probe(imported, cpus, !request_->exec_time_out.empty());
      costing_.proposals =
          propose_splits(survey, targets_, request_->goal, setup_->runner->device());
    }
    // Where no backend runs the whole model, a split that runs is an answer, however short the
    // budget.
    if (costing_.proposals.empty() && !yardstick.is_whole())
      costing_.proposals.push_back({yardstick});
    if (costing_.proposals.empty()) costing_.why_no_split = why_none(meter_->counts());
    if (request_->exec_time_out.empty()) return;
    ExecTimes times = ExecTimes::read_earlier(request_->exec_time_out);
    times.merge(time_each_operator(survey, targets_, *meter_));
    times.write(request_->exec_time_out);
  }

  const std::deque<ComparedCandidate>* singles_;
  const PlanRequest* request_;
  Budget* budget_;
  Notices* notices_;
  const Setup* setup_;
  CostCache cache_;
  BackendKeys keys_;
  std::vector<Target> targets_;
  std::optional<CostMeter> meter_;
  Costing costing_;
};

}  // namespace

Costing measure_costs(const std::deque<ComparedCandidate>& singles, const PlanRequest& request,
                      Budget& budget, Notices& notices) {
  return CostFinder(singles, request, budget, notices).find();
}

}  // namespace nnlap
