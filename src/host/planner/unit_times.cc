#include "host/planner/unit_times.h"

#include <cmath>
#include <numeric>

#include "core/base/interrupt.h"
#include "host/candidates/profile_rounds.h"
#include "host/candidates/profiled_models.h"

namespace nnlap {
namespace {

constexpr Nanoseconds kUnitProfileTime = 200 * kMillisecond;
constexpr std::int64_t kLeastUnitProfileRuns = 5;
constexpr std::int64_t kMostUnitProfileCalls = 10'000;  // Writing and reading them takes time.
constexpr std::int64_t kUnitProfileWarmup = 2;

constexpr double kLeastMappedShare = 0.35;
constexpr double kLeastShareOfWorkSeen = 0.6;

class Spreader {
 public:
  Spreader(const Profile& profile, const CutGraph& graph)
      : graph_(&graph), times_(graph.units().size()), has_kernel_(graph.units().size()) {
    for (const OperatorTime& row : profile.operators) {
      if (const auto unit = unit_of(row)) has_kernel_[*unit] = true;
    }
    for (const OperatorTime& row : profile.operators) add(row);
    spread_up_to(std::nullopt);
  }

  std::optional<std::vector<double>> times() && {
    if (mapped_ <= kLeastMappedShare * std::reduce(times_.begin(), times_.end()) ||
        !has_most_matrix_work())
      return std::nullopt;
    return std::move(times_);
  }

 private:
  std::optional<std::size_t> unit_of(const OperatorTime& row) const {
    if (!row.place || row.place->graph != graph_->signature().subgraph) return std::nullopt;
    return graph_->unit_of(row.place->index);
  }

  void add(const OperatorTime& row) {
    const bool is_in_a_body = row.place && row.place->graph != graph_->signature().subgraph;
    const std::optional<std::size_t> unit = is_in_a_body ? previous_ : unit_of(row);
    if (!unit) {
      pending_ += row.time;
      return;
    }
    spread_up_to(unit);
    times_[*unit] += row.time;
    mapped_ += row.time;
    previous_ = unit;
  }

  // Engines keep the layout that suits their matrix operators, and change it for a light one.
  std::vector<std::size_t> neighbours_to_blame(std::optional<std::size_t> next) const {
    std::vector both{previous_.value_or(next.value_or(0)), next.value_or(previous_.value_or(0))};
    const auto is_matrix = [&](std::size_t unit) {
      return graph_->units()[unit].multiply_accumulates > 0;
    };
    if (!std::ranges::all_of(both, is_matrix)) std::erase_if(both, is_matrix);
    return both;
  }

  // A profiler that counts whole microseconds leaves small operators out.
  bool has_most_matrix_work() const {
    double all = 0;
    double seen = 0;
    for (std::size_t unit = 0; unit < times_.size(); ++unit) {
      all += graph_->units()[unit].multiply_accumulates;
      if (has_kernel_[unit]) seen += graph_->units()[unit].multiply_accumulates;
    }
    return seen >= kLeastShareOfWorkSeen * all;
  }

  void spread_up_to(std::optional<std::size_t> next) {
    if (pending_ == 0) return;
    std::vector<std::size_t> takers;
    for (std::size_t unit = previous_ ? *previous_ + 1 : 0; unit < next.value_or(times_.size());
         ++unit) {
      if (!has_kernel_[unit]) takers.push_back(unit);
    }
    if (takers.empty()) takers = neighbours_to_blame(next);
    const auto work_of = [&](std::size_t unit) { return 1 + graph_->units()[unit].work; };
    const double work =
        std::transform_reduce(takers.begin(), takers.end(), 0.0, std::plus(), work_of);
    for (const std::size_t unit : takers) times_[unit] += pending_ * work_of(unit) / work;
    pending_ = 0;
  }

  const CutGraph* graph_;
  std::vector<double> times_;
  std::vector<bool> has_kernel_;
  std::optional<std::size_t> previous_;
  double pending_ = 0;
  double mapped_ = 0;
};

struct TakenProfile {
  Profile profile;
  bool is_disturbed = false;
};

TakenProfile take_profile(Field& field, const Measurement& single, std::int64_t runs) {
  TemporaryFolder folder;
  Candidate profiled = *single.candidate;
  profiled.label += ", profiled";
  profiled.scenario = {};
  profiled.stage = Mark::kProfile;
  profiled.plan.segments.front().profile_folder = folder.path() / "0";

  RunnerTestbed testbed(*field.setup().runner);
  SamplerSettings settings = sampler_settings(field.request().comparison.common, field.device());
  settings.cooling.on = false;  // Only the shares matter.
  ProfileRounds rule({{runs, runs, kUnitProfileWarmup}});
  KernelProfile kernels;
  const Samples samples = Sampler(testbed, system_clock(), field.budget(), settings)
                              .sample({&profiled, 1}, rule, [&](std::size_t, LiveSession session) {
                                kernels = session.finish_profile();
                                return profiled.standing;
                              });
  if (samples.interrupted) throw Interrupted();
  const Series& series = samples.series.front();
  if (series.error) throw Error(*series.error);
  return {attribute_to_model(kernels, single, folder.path()).profile,
          std::ranges::any_of(series.blocks, &protocol::Block::throttled)};
}

// The cache has times by operator, since units may be formed otherwise by another release.
std::vector<double> by_operator(std::span<const double> times, const CutGraph& graph) {
  std::vector<double> operators(graph.graph().operators.size());
  for (std::size_t unit = 0; unit < times.size(); ++unit)
    operators[graph.units()[unit].operators.front()] = std::round(times[unit]);
  return operators;
}

std::optional<std::vector<double>> by_unit(const std::vector<double>* operators,
                                           const CutGraph& graph) {
  if (operators == nullptr || operators->size() != graph.graph().operators.size())
    return std::nullopt;
  std::vector<double> times(graph.units().size());
  for (std::size_t op = 0; op < operators->size(); ++op) {
    if (const auto unit = graph.unit_of(op)) times[*unit] += (*operators)[op];
  }
  return std::ranges::max(times) > 0 ? std::optional(std::move(times)) : std::nullopt;
}

}  // namespace

std::optional<std::vector<double>> times_by_unit(const Profile& profile, const CutGraph& graph) {
  return Spreader(profile, graph).times();
}

std::optional<std::vector<double>> profile_units(Field& field, std::size_t single,
                                                 const CutGraph& graph, Nanoseconds afterwards) {
  TrialCounts& counts = field.meter().counts();
  const Placement whole = Placement::whole(field[single].description.backend);
  const std::string key = field.meter().key_of(whole.segments.front().backend);
  if (auto times = by_unit(field.cache().profile_of(key), graph)) {
    ++counts.cached;
    return times;
  }
  const Nanoseconds run = 1 + field.expenses().of_run(field.placement_of(single));
  const std::int64_t runs = std::max(
      kLeastUnitProfileRuns, std::min(kUnitProfileTime / run,
                                      kMostUnitProfileCalls / std::ssize(graph.graph().operators)));
  if (!field.budget().affords(field.expenses().of_opening(whole) +
                              ((runs + kUnitProfileWarmup) * run) + afterwards)) {
    ++counts.skipped;
    return std::nullopt;
  }
  try {
    const auto [profile, is_disturbed] = take_profile(field, field[single], runs);
    auto times = times_by_unit(profile, graph);
    if (!times) return times;
    ++counts.measured;
    counts.disturbed += is_disturbed ? 1 : 0;
    if (!is_disturbed) field.cache().set_profile(key, by_operator(*times, graph));
    return times;
  } catch (const Error&) {
    return std::nullopt;  // Its segments can be timed instead.
  }
}

}  // namespace nnlap
