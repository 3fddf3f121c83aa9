#include "host/planner/targets.h"

#include <numeric>

#include "core/cutting/assemble.h"
#include "host/planner/exec_time.h"
#include "host/planner/probes.h"
#include "host/planner/support.h"
#include "host/planner/unit_times.h"
#include "host/workload/backend_choice.h"
#include "host/workload/placing/probing.h"

namespace nnlap {
namespace {

// A backend that is far behind the leader may still be the quickest at most operators, and slow at
// one. So it is profiled up to the first multiple of the leader's time, or beyond if the user named
// it; but where its runs are long, only up to the second.
constexpr double kTooSlowToProfile = 12;
constexpr double kAlwaysProfiled = 3;
constexpr Nanoseconds kLongestSlowRun = 100 * kMillisecond;

constexpr std::size_t kSegmentsInPlaceOfProfile = 8;

// A backend that failed is tried on parts while less than the first share of the budget is spent,
// for up to the second.
constexpr double kPartsTriedBy = 0.4;
constexpr double kShareForParts = 0.04;

double sum_of(std::span<const double> times) { return std::reduce(times.begin(), times.end()); }

std::vector<double> scaled_to(std::vector<double> times, double total) {
  const double factor = total / sum_of(times);
  for (double& time : times) time *= factor;
  return times;
}

std::vector<double> work_by_unit(const CutGraph& graph) {
  std::vector<double> work;
  for (const CutGraph::Unit& unit : graph.units()) work.push_back(1 + unit.work);
  return work;
}

bool has_adapter(const Measurement& single) {
  if (!single.error)
    return single.series.latest_session()->opened.engines.front().adapter.has_value();
  const BackendSpec& backend = single.description.backend;
  Runner& runner = *single.setup->runner;
  return !find_engine(runner, backend.engine).is_for_cpu(backend.variant) &&
         identify(runner, backend).adapter;
}

// A piece that an accelerator only hands back to the CPU is better given to a backend for that.
bool falls_back_to_cpu(const Measurement& single) {
  const auto& delegation = single.settings()->delegation;
  return has_adapter(single) && delegation && delegation->delegated < delegation->operators;
}

// The singles that failed on the whole model, but may run some of it.
std::vector<std::size_t> find_failed(Field& field) {
  std::vector<std::size_t> failed;
  for (std::size_t index = 0; index < field.size(); ++index) {
    const ComparedCandidate& each = field[index];
    const BackendSpec& backend = each.description.backend;
    if (field.is_single(index) && each.error && each.error->fault() == Fault::kEngine &&
        !backend.precision && !each.timing && loads(*field.setup().runner, backend))
      failed.push_back(index);
  }
  return failed;
}

// Its times are only amounts of work so far.
Target partial_target(Field& field, const CutGraph& graph, std::size_t single,
                      std::optional<Nanoseconds> most_time) {
  Target target{field[single].description.backend, has_adapter(field[single]), work_by_unit(graph)};
  target.runs_whole = false;
  const std::vector<bool> refused =
      find_refused(field, graph, target.backend, target.accelerator, most_time);
  for (std::size_t unit = 0; unit < refused.size(); ++unit) {
    if (refused[unit]) target.times[unit] = kUnsupported;
  }
  return target;
}

bool runs_nothing(const Target& target) { return std::ranges::min(target.times) == kUnsupported; }

std::optional<std::size_t> first_orphan(std::span<const Target> targets, std::size_t units) {
  for (std::size_t unit = 0; unit < units; ++unit) {
    if (std::ranges::none_of(targets, [&](const Target& each) { return each.runs(unit); }))
      return unit;
  }
  return std::nullopt;
}

class TargetFinder {
 public:
  TargetFinder(Field& field, const Pieces& units)
      : field_(&field),
        units_(&units),
        graph_(&units.cut_graph()),
        leader_(*field.leader()),
        is_exhaustive_(!field.request().exec_time_out.empty()),
        shape_(work_by_unit(*graph_)) {
    if (const std::string& path = field.request().exec_time_in; !path.empty())
      imported_ = ExecTimes::read(path);
  }

  std::vector<Target> find() && {
    std::vector<std::size_t> singles = field_->by_cost();
    std::erase_if(singles, [&](std::size_t index) {
      return !field_->is_single(index) || field_->has_wrong_kin(index);
    });
    std::ranges::stable_partition(singles, [&](std::size_t index) { return index == leader_; });
    std::vector<std::size_t> partial;
    for (const std::size_t single : singles) {
      if (single != leader_ && falls_back_to_cpu((*field_)[single])) {
        partial.push_back(single);
      } else if (auto target = whole_target(single)) {
        targets_.push_back(*std::move(target));
      }
      if (targets_.empty()) return {};
      if (single == leader_) shape_ = targets_.front().times;
    }
    std::ranges::copy(find_failed(*field_), std::back_inserter(partial));
    add_partial_targets(partial);
    return std::move(targets_);
  }

  std::optional<Target> whole_target(std::size_t single) {
    Target target{(*field_)[single].description.backend, has_adapter((*field_)[single])};
    // An accelerator does one thing at a time, however many streams wait for it.
    const double whole =
        *field_->cost(single) * (target.accelerator ? 1 : field_->placement_of(single).streams);
    const auto sibling =
        std::ranges::find(targets_, family_of(target.backend),
                          [](const Target& each) { return family_of(each.backend); });
    std::optional<std::vector<double>> times = import(target.backend);
    if (!times && sibling != targets_.end()) {
      times = sibling->times;
      target.has_own_times = false;
    }
    if (!times && !is_exhaustive_ && is_too_slow(single)) return std::nullopt;
    const std::int64_t skipped = field_->meter().counts().skipped;
    if (!times) times = profile_units(*field_, single, *graph_, afterwards().value_or(0));
    target.times = times.value_or(shape_);
    if (!times && !is_exhaustive_ &&
        (field_->meter().counts().skipped > skipped || !time_in_segments(target)))
      return std::nullopt;
    target.times = scaled_to(std::move(target.times), whole);
    return target;
  }

 private:
  // Times by unit are of no use unless a split can then be tried and confirmed.
  std::optional<Nanoseconds> afterwards() const {
    if (is_exhaustive_) return std::nullopt;
    return field_->time_to_confirm(field_->placement_of(leader_)) / 2;
  }

  bool is_too_slow(std::size_t single) const {
    const double behind = *field_->cost(single) / *field_->cost(leader_);
    return (behind > kTooSlowToProfile && (*field_)[single].is_unasked) ||
           (behind > kAlwaysProfiled && *field_->cost(single) > kLongestSlowRun);
  }

  std::optional<std::vector<double>> import(const BackendSpec& backend) const {
    if (!imported_.has(backend)) return std::nullopt;
    std::vector<double> times;
    for (const CutGraph::Unit& unit : graph_->units()) {
      double& sum = times.emplace_back();
      for (const std::size_t op : unit.operators) {
        const auto time =
            imported_.time_of(backend, graph_->graph().operators[op], graph_->values());
        if (!time || *time == kUnsupported) return std::nullopt;
        sum += *time;
      }
    }
    return times;
  }

  void add_partial_targets(std::span<const std::size_t> singles) {
    const bool are_needed = targets_.empty() || is_exhaustive_;
    std::vector<Target> found;
    for (const std::size_t single : singles) {
      Budget& budget = field_->budget();
      if (!are_needed && (budget.has_spent(kPartsTriedBy) || !field_->leader())) {
        ++field_->meter().counts().skipped;
        continue;
      }
      const auto most_time = are_needed ? std::nullopt : std::optional(budget.part(kShareForParts));
      found.push_back(partial_target(*field_, *graph_, single, most_time));
    }
    std::erase_if(found, runs_nothing);
    for (const Target& target : found) {
      Target timed = target;
      if (time_in_segments(timed, found)) targets_.push_back(std::move(timed));
    }
  }

  // Within a segment, the time is shared out as the leader's is. What the target refuses goes to
  // the targets so far, or else to `others`.
  bool time_in_segments(Target& target, std::span<const Target> others = {}) const {
    std::vector<Target> cast{target};
    std::ranges::copy(targets_, std::back_inserter(cast));
    std::ranges::copy(others, std::back_inserter(cast));
    if (first_orphan(cast, shape_.size())) return false;
    const double each = sum_of(shape_) / (target.runs_whole ? kSegmentsInPlaceOfProfile : 1);
    std::vector<double> before(shape_.size());
    std::exclusive_scan(shape_.begin(), shape_.end(), before.begin(), 0.0);
    const Placement probe = make_probe(*units_, cast, [&](std::size_t unit) {
      return ProbeTurn{0, target.runs_whole ? static_cast<std::size_t>(before[unit] / each) : 0};
    });
    const std::optional<Cost> cost = field_->meter().measure(probe, afterwards());
    if (!cost) return false;
    const auto units = units_by_segment(*graph_, probe);
    for (std::size_t segment = 0; segment < units.size(); ++segment) {
      if (probe.segments[segment].backend != target.backend) continue;
      double sum = 1;
      for (const std::size_t unit : units[segment]) sum += shape_[unit];
      const double time = probe.is_whole() ? cost->time : cost->segments[segment].time;
      for (const std::size_t unit : units[segment]) target.times[unit] = time * shape_[unit] / sum;
    }
    return true;
  }

  Field* field_;
  const Pieces* units_;
  const CutGraph* graph_;
  std::size_t leader_;
  bool is_exhaustive_;  // Every backend is wanted, whatever the budget.
  ExecTimes imported_;
  std::vector<double> shape_;  // By unit: the leader's times, once they are known.
  std::vector<Target> targets_;
};

}  // namespace

std::optional<Placement> cover_with_parts(Field& field, const Pieces& units) {
  const CutGraph& graph = units.cut_graph();
  std::vector<Target> targets;
  for (const std::size_t single : find_failed(field))
    targets.push_back(partial_target(field, graph, single, std::nullopt));
  if (targets.empty()) return std::nullopt;
  const std::optional<std::size_t> orphan = first_orphan(targets, units.size());
  if (!orphan) {
    Placement cover = make_probe(units, targets, [](std::size_t) { return ProbeTurn{}; });
    cover.streams = streams_for(field.request().goal, cover, field.device().clusters);
    return cover.is_whole() ? std::nullopt : std::optional(cover);
  }
  for (std::size_t index = 0; index < field.size(); ++index) {
    if (field[index].timing) return std::nullopt;  // It ran, and its outputs are the trouble.
  }
  const BackendSpec& first = targets.front().backend;
  const auto refusals = find_refusals(field.setup(), graph, {&*orphan, 1}, first, 1);
  if (refusals.empty()) throw engine_error("no backend can run enough of the model");
  throw name_refusal(graph, first, refusals.front())
      .with_context("no backend can run the model")
      .with_hint("name a build that can, with -b ENGINE,lib=PATH");
}

std::vector<Target> find_targets(Field& field, const Pieces& units) {
  return TargetFinder(field, units).find();
}

std::optional<Target> make_target(Field& field, const Pieces& units, std::size_t single) {
  return TargetFinder(field, units).whole_target(single);
}

}  // namespace nnlap
