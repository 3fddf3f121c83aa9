#pragma once

#include "host/planner/cost_meter.h"
#include "host/planner/target.h"
#include "host/schedule/fit.h"
#include "host/workload/placing/pieces.h"

namespace nnlap {

// Which targets a plan may use, and where. Lane 0 has those of up to `most_threads`; any further
// lanes have those of `threads_each`, and more than that need all the cores.
struct Crewing {
  int most_threads = 1;
  std::size_t lanes = 1;
  int threads_each = 1;
  std::vector<std::string> cpus;    // If there are any: by lane, the cluster that it keeps to.
  bool drives_accelerator = false;  // The last lane has the accelerators, and nothing else.
  bool only_cpus = false;
};

struct PricedProcessors {
  CostTable table;
  std::vector<BackendSpec> backends;  // By processor.
};

// What each piece and each cut costs on each target: at first by the targets' own times and a
// guess for the cuts, and then as the trials tell.
class Survey {
 public:
  // Both must outlive this object. The guess for the cuts is multiplied by `cut_factor`.
  Survey(const Pieces& pieces, std::span<const Target> targets, double cut_factor = 1);

  const Pieces& pieces() const { return *pieces_; }
  std::span<const Target> targets() const { return targets_; }

  // The placement must be of these pieces and targets.
  void learn(const Placement& placement, const Cost& cost);

  // It is in no later table.
  void exclude(const BackendSpec& backend) { excluded_.push_back(backend); }

  // With no crowding.
  PricedProcessors table_for(const Crewing& crewing) const;

  // Between two targets, for a tensor of the pieces.
  double cut_cost(std::size_t from, std::size_t to, std::size_t tensor) const;

 private:
  std::size_t target_of(const BackendSpec& backend) const;
  void observe(const Placement& placement, const Cost& cost);
  void observe_hand_overs(const Placement& placement, const Cost& cost);

  const Pieces* pieces_;
  std::span<const Target> targets_;
  std::vector<BackendSpec> excluded_;
  PriceList guesses_;
  PriceList fitted_;
  std::vector<Observation> observations_;
  std::vector<double> hand_overs_;  // To a lane that spins, and to one that has slept.
  std::vector<double> wakings_;
};

}  // namespace nnlap
