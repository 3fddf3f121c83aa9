// The yardstick for `nnlap plan`: it tries every single cut between the best backend and each other
// engine, and the pairs of cuts around each operator that the profiles single out.
//
// Usage: bench-slow-search MODEL PLAN COSTS SECONDS. It writes the fastest split that is right to
// PLAN, and prints how many placements it tried, of how many. With the same folder of COSTS, a
// later call goes on where the time ran out.

#include "core/base/atomic_file.h"
#include "core/stats/shuffle.h"
#include "host/planner/probes.h"
#include "host/planner/screening.h"
#include "host/planner/targets.h"
#include "host/workload/placing/probing.h"

namespace {

using namespace nnlap;  // NOLINT(google-build-using-namespace)

constexpr double kSingledOutShare = 0.02;
constexpr double kSingledOutFactor = 1.5;
constexpr std::size_t kReach = 3;  // Of a pair of cuts, in units on each side.
constexpr std::size_t kTimedAgain = 6;

// The units from `first` to before `end` are on one target, and the rest on another.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t inside = 0;
  std::size_t outside = 0;
  double cost = kUnsupported;

  auto operator<=>(const Stretch&) const = default;
};

// The fastest of each engine but the leader's.
std::vector<std::size_t> other_engines(std::span<const Target> targets) {
  std::set<std::string> engines{targets.front().backend.engine};
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].runs_whole && engines.insert(targets[i].backend.engine).second)
      others.push_back(i);
  }
  return others;
}

void add_pairs_of_cuts(std::span<const Target> targets, std::size_t fast, std::size_t slow,
                       double whole, std::set<Stretch>& pairs) {
  const std::size_t units = targets.front().times.size();
  for (std::size_t unit = 0; unit < units; ++unit) {
    const double time = targets[slow].times[unit];
    if (time - targets[fast].times[unit] < kSingledOutShare * whole ||
        time < kSingledOutFactor * targets[fast].times[unit])
      continue;
    for (std::size_t first = unit - std::min(unit, kReach - 1); first <= unit; ++first) {
      for (std::size_t end = unit + 1; end <= std::min(units, unit + kReach); ++end)
        pairs.insert({first, end, fast, slow});
    }
  }
}

// Shuffled, so that a search that is cut short has still seen the whole model.
std::vector<Stretch> list_stretches(std::span<const Target> targets, double whole) {
  const std::size_t units = targets.front().times.size();
  std::set<Stretch> all;
  for (const std::size_t other : other_engines(targets)) {
    for (const auto& [one, two] : {std::array<std::size_t, 2>{0, other}, {other, 0}}) {
      add_pairs_of_cuts(targets, one, two, whole, all);
      for (std::size_t cut = 1; cut < units; ++cut) all.insert({0, cut, one, two});
    }
  }
  const std::vector in_order(all.begin(), all.end());
  std::vector<Stretch> shuffled;
  for (const std::uint32_t index : shuffled_indices(all.size(), 0))
    shuffled.push_back(in_order[index]);
  return shuffled;
}

// With each side on every number of threads.
std::vector<Stretch> with_other_threads(const Stretch& stretch, std::span<const Target> targets) {
  const auto is_kin = [&](std::size_t a, std::size_t b) {
    return family_of(targets[a].backend) == family_of(targets[b].backend);
  };
  std::vector<Stretch> found;
  for (std::size_t inside = 0; inside < targets.size(); ++inside) {
    for (std::size_t outside = 0; outside < targets.size(); ++outside) {
      if (is_kin(inside, stretch.inside) && is_kin(outside, stretch.outside))
        found.push_back({stretch.first, stretch.end, inside, outside});
    }
  }
  return found;
}

void search(Field& field, const std::string& plan_path, Nanoseconds time) {
  const std::optional<std::size_t> leader = screen_singles(field);
  if (!leader || why_uncuttable(field.setup())) return;
  const CutGraph graph = learn_cut_graph(field.setup());
  const Pieces units = Pieces::of_each_unit(graph);
  const std::vector<Target> targets = find_targets(field, units);
  const auto placement_of = [&](const Stretch& stretch) {
    return make_probe(units, targets, [&](std::size_t unit) {
      return ProbeTurn{unit >= stretch.first && unit < stretch.end ? stretch.inside
                                                                   : stretch.outside};
    });
  };

  Budget brief(kSecond, silent_observer());  // So each trial has the least rounds.
  CostMeter meter(field.setup(), field.request().comparison.common, field.cache(), brief,
                  field.notices());
  Measurement yardstick = field[*leader];
  meter.time(yardstick);
  const auto measure = [&](Stretch& stretch) {
    if (const auto cost = meter.measure(placement_of(stretch), {})) stretch.cost = cost->time;
  };
  std::vector<Stretch> stretches = list_stretches(targets, *field.cost(*leader));
  std::size_t tried = 0;
  for (; tried < stretches.size() && brief.spent() < time; ++tried) measure(stretches[tried]);
  fmt::print("tried {}\nplacements {}\n", tried, stretches.size());
  if (tried == 0) return;
  for (Stretch& other :
       with_other_threads(std::ranges::min(stretches, {}, &Stretch::cost), targets))
    measure(stretches.emplace_back(other));

  std::ranges::sort(stretches, {}, &Stretch::cost);
  for (const Stretch& stretch : std::span(stretches).first(std::min(kTimedAgain, tried))) {
    const Placement placement = placement_of(stretch);
    if (!placement.is_whole()) field.time(field.enter(placement));
  }
  for (const std::size_t index : field.by_cost()) {
    if (field.is_single(index) || !field.check(index)) continue;
    replace_file(plan_path, to_json(plan_file_of(make_result(field[index], false))));
    return;
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 5) return 2;
  PlanRequest request{.budget = 600 * kSecond, .cost_folder = argv[3]};
  request.comparison.models = {argv[1]};
  Budget budget(request.budget, silent_observer());
  CandidateSet set(request.comparison, CandidateSet::Purpose::kPlan);
  Field field(request, set, budget);
  search(field, argv[2], static_cast<Nanoseconds>(std::stod(argv[4]) * kSecond));
}
