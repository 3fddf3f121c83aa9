#pragma once

#include <set>

#include "host/planner/exec_time.h"
#include "host/planner/probes.h"
#include "host/schedule/fit.h"

namespace nnlap {

// Which targets a plan may use, and where. Lane 0 has those of up to `most_threads`; any further
// lanes have those of `threads_each`, and more than that need all the cores.
struct Crewing {
  int most_threads = 1;
  std::size_t lanes = 1;
  int threads_each = 1;
  std::vector<std::string> cpus;    // If there are any: by lane, the cluster that it keeps to.
  bool drives_accelerator = false;  // The last lane has the accelerators, and nothing else.
};

struct PricedProcessors {
  CostTable table;
  std::vector<BackendSpec> backends;  // By processor.
};

// Learns what each piece and each cut costs on each target. docs/planning.md gives the method.
class Survey {
 public:
  // All must outlive this object.
  Survey(const Pieces& pieces, std::span<const Target> targets, CostMeter& meter);

  // A target for whose every operator `imported` has a time is not probed. Nor is a very slow
  // one, unless `every_target`.
  void probe(const ExecTimes& imported, std::size_t cpus, bool every_target);

  // Measures placements of these pieces, and learns from them.
  std::vector<std::optional<Cost>> measure(std::span<const Placement> placements, double until);

  // With no crowding.
  PricedProcessors table_for(const Crewing& crewing) const;

  // As measured on two streams.
  double crowding() const { return crowding_; }

  const Pieces& pieces() const { return *pieces_; }

  // What a cut between two targets costs, for a tensor of the pieces, if both are priced.
  std::optional<double> cut_cost(std::size_t from, std::size_t to, std::size_t tensor) const;

 private:
  std::size_t target_of(const BackendSpec& backend) const;
  void observe(const Placement& placement, const Cost& cost);
  void observe_hand_overs(const Placement& placement, const Cost& cost);
  bool import(const ExecTimes& imported, std::size_t target);
  std::vector<std::size_t> promising(std::span<const std::size_t> targets) const;
  void probe_side_by_side(std::size_t target);

  const Pieces* pieces_;
  std::span<const Target> targets_;
  CostMeter* meter_;
  Probes probes_;
  std::vector<Observation> observations_;
  std::set<std::size_t> priced_;  // The targets whose pieces have been timed one by one.
  FittedPrices fitted_;
  std::vector<double> hand_overs_;  // To a lane that spins, and to one that has slept.
  std::vector<double> wakings_;
  double crowding_ = 1;
};

}  // namespace nnlap
