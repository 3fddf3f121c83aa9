#pragma once

#include "host/measure/sampler.h"
#include "host/planner/budget.h"
#include "host/planner/cost_cache.h"
#include "host/result/planning.h"
#include "host/workload/setup.h"

namespace nnlap {

// Nanoseconds an inference, on the machine as it was when the yardstick was first timed.
struct Cost {
  double time = 0;
  std::vector<SegmentTimes> segments;
};

// Names backends with their engines' versions, as the cache knows them.
class BackendKeys {
 public:
  explicit BackendKeys(Runner& runner) : runner_(&runner) {}

  std::string key_of(const BackendSpec& backend);
  std::string key_of(const Placement& placement);

 private:
  Runner* runner_;
  std::map<std::string, std::string> versions_;
};

// Times whole placements, segment by segment, on the model's real inputs. So a segment meets the
// caches and the threads that it would meet in a plan. One of them, the yardstick, runs in every
// round, so that costs measured minutes or days apart can be set against each other.
class CostMeter {
 public:
  struct Context {
    const Setup* setup = nullptr;
    SamplerSettings settings;
    std::int64_t whole_kb = 0;  // The most that a worker with the whole model was seen to hold.
    CostCache* cache = nullptr;
    BackendKeys* keys = nullptr;
    Budget* budget = nullptr;
    Notices* notices = nullptr;  // Hears of cooling.
  };
  CostMeter(Context context, Placement yardstick);

  // Each placement's cost, from the cache where possible. Nothing for a placement that fails, or
  // whose turn comes after the share `until` of the budget is spent.
  std::vector<std::optional<Cost>> measure(std::span<const Placement> placements, double until);

  // Other work on a machine slows each backend in its own way, so what matters most, the fastest
  // backend, makes the best yardstick. Its cost must be known. Earlier costs keep their meaning.
  void change_yardstick(Placement yardstick);

  TrialCounts counts() const;

 private:
  enum class Fate : std::uint8_t { kMeasured, kCached, kSkipped, kFailed };
  struct Wanted {
    Placement placement;
    Fate fate = Fate::kSkipped;
    std::optional<Cost> cost;  // Kept here once the yardstick that it was measured beside fails.
  };

  std::string key_of(const Placement& placement) const { return context_.keys->key_of(placement); }
  bool has_failed(const Placement& placement) const;
  void set_fate(const Placement& placement, Fate fate);
  std::optional<Cost> recall(const Placement& placement) const;
  Candidate candidate_for(const Placement& placement) const;
  void measure_together(std::span<const Placement* const> placements);
  bool measure_beside_yardstick(std::span<const Placement* const> placements);
  bool replace_yardstick(std::span<const Placement* const> waiting);

  Context context_;
  Placement yardstick_;
  std::string first_yardstick_;
  std::optional<double> yardstick_cost_;  // Once it has been changed.
  std::map<std::string, Wanted> wanted_;  // By key.
  std::int64_t disturbed_ = 0;
  bool should_cool_ = true;
};

}  // namespace nnlap
