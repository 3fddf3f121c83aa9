#pragma once

#include "host/candidates/measurement.h"
#include "host/planner/budget.h"
#include "host/planner/cost_cache.h"
#include "host/planner/expenses.h"
#include "host/result/planning.h"

namespace nnlap {

// Nanoseconds an inference, on the machine as it was when the first candidate was timed.
struct Cost {
  double time = 0;
  std::vector<SegmentTimes> segments;
};

// Times one placement at a time, segment by segment, on the model's real inputs. So a segment
// meets the caches and the threads that it would meet in a plan. The yardstick, a candidate whose
// cost is known, runs in every round, so that costs measured minutes or days apart can be set
// against each other.
class CostMeter {
 public:
  // Two candidates that shared their rounds.
  struct Pairing {
    const Measurement* yardstick = nullptr;
    const Measurement* candidate = nullptr;
    RatioEstimate estimate;
  };

  // All must outlive this object. `notices` hears of cooling.
  CostMeter(const Setup& setup, const RunRequest& request, CostCache& cache, Budget& budget,
            Notices& notices);

  // Gives a candidate, which must outlive this object, its timing and its cost. Throws its failure.
  // Until hold_to() is called, the fastest is the yardstick.
  void time(Measurement& candidate);
  std::optional<double> cost_of(const Measurement& candidate) const;
  const std::vector<Pairing>& pairings() const { return pairings_; }

  // Other work on a machine slows each backend in its own way, so what matters most makes the best
  // yardstick. Only one that time() has had can be that. If it fails, the next fastest takes its
  // place.
  void hold_to(Measurement& candidate);

  // For a candidate that has moved to another backend.
  void forget(const Measurement& candidate);

  // A trial, from the cache where possible. Nothing if the placement fails, or if the budget does
  // not hold the trial and then the time `afterwards`. With none of that, it holds any trial.
  std::optional<Cost> measure(const Placement& placement, std::optional<Nanoseconds> afterwards);

  // Ends the worker that is kept for the yardstick.
  void rest() { kept_.reset(); }

  const Expenses& expenses() const { return expenses_; }
  void learn_check(const Placement& placement, Nanoseconds time) {
    expenses_.learn_check(placement, time);
  }
  TrialCounts& counts() { return counts_; }

  // These name the engines' versions too, as the cache does.
  std::string key_of(const BackendSpec& backend);
  std::string key_of(const Placement& placement);

 private:
  struct Known {
    Measurement* candidate = nullptr;
    std::string key;
    double cost = 0;
  };
  struct Trial {
    Samples samples;  // The last series is its own.
    CostRecord record;
    std::optional<LiveSession> worker;
  };

  Trial run_trial(const Candidate& candidate, const Placement& placement, Nanoseconds began);
  std::optional<Trial> try_beside_yardstick(const Candidate& candidate);
  bool has_room_to_keep(const Series& series) const;
  void replace_yardstick();
  std::optional<Cost> recall(const std::string& key, const Placement& placement) const;

  const Setup* setup_;
  SamplerSettings settings_;
  CostCache* cache_;
  Budget* budget_;
  Notices* notices_;
  Expenses expenses_;
  std::vector<Known> known_;
  std::optional<Known> yardstick_;
  bool is_yardstick_held_ = false;
  std::optional<LiveSession> kept_;  // The yardstick's, since opening is most of a trial's time.
  std::vector<Pairing> pairings_;
  std::map<std::string, std::string> versions_;
  std::int64_t whole_kb_ = 0;  // The most that one session of the whole model was seen to hold.
  TrialCounts counts_;
  bool should_cool_ = true;
};

}  // namespace nnlap
