#pragma once

#include <map>

#include "core/plan/placement.h"
#include "host/workload/workload.h"

namespace nnlap {

// How long the planner's own steps are likely to take, by those that it has made. A step is begun
// only if the budget holds it, since none can be stopped half-way.
class Expenses {
 public:
  // `rounds` is the usual time of a trial's rounds.
  Expenses(const Workload& workload, Nanoseconds rounds);

  // `opening` lasts until the first run is over, and `run` is a later one's time.
  void learn(const Placement& placement, Nanoseconds opening, Nanoseconds run);
  void learn_check(const Placement& placement, Nanoseconds time);

  Nanoseconds of_opening(const Placement& placement) const;
  Nanoseconds of_run(const Placement& placement) const;
  Nanoseconds of_trial(const Placement& placement) const;
  Nanoseconds of_check(const Placement& placement) const;

  // Its part in one replicate of the shortest kind.
  Nanoseconds of_replicate(const Placement& placement) const;

 private:
  struct Seen {
    Nanoseconds opening = 0;
    Nanoseconds run = 0;
  };
  Seen likely(const Placement& placement) const;
  Seen likely(const BackendSpec& backend) const;

  std::size_t operators_ = 1;
  Nanoseconds rounds_;
  std::map<std::string, Seen> by_placement_;
  std::map<std::string, Seen> by_backend_;  // For one session of the whole model, by name.
  Seen quickest_;
  Seen slowest_;
  Nanoseconds check_ = 0;  // Without its openings.
};

// Tells one placement from another.
std::string outline_of(const Placement& placement);

}  // namespace nnlap
