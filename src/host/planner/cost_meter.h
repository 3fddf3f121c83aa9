#pragma once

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
  CostMeter(const Setup& setup, Placement yardstick, CostCache& cache, BackendKeys& keys,
            Budget& budget);

  // From the cache where possible. Nothing for one that fails, nor for one whose turn comes after
  // the share `until` of the budget is spent.
  std::vector<std::optional<Cost>> measure(std::span<const Placement> placements, double until);

  // Other work on a machine slows each backend in its own way, so what matters most, the fastest
  // backend, makes the best yardstick. Its cost must be known. Earlier costs keep their meaning.
  void change_yardstick(Placement yardstick);

  TrialCounts counts() const;

 private:
  struct Timed;
  enum class Fate : std::uint8_t { kMeasured, kCached, kSkipped, kFailed };

  std::optional<Cost> recall(const Placement& placement);
  LiveSession open(const Placement& placement) const;
  protocol::Block run_round(LiveSession& trial, const Placement& placement);
  void measure_together(std::span<const Placement* const> placements);

  const Setup* setup_;
  Placement yardstick_;
  std::string first_yardstick_;
  std::optional<double> yardstick_cost_;  // Once it has been changed.
  CostCache* cache_;
  BackendKeys* keys_;
  Budget* budget_;
  std::optional<LiveSession> yardstick_trial_;
  std::optional<int> last_cpu_;
  std::map<std::string, Fate> fates_;  // By placement.
};

}  // namespace nnlap
