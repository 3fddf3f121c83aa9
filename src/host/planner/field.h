#pragma once

#include <set>

#include "host/candidates/output_checks.h"
#include "host/planner/cost_meter.h"

namespace nnlap {

inline constexpr std::string_view kOnlyUnderTolerance =
    "which a plan does only under --tolerance, --max-drop or --min-cosine";

// A single that took up to this many times another's time may be the faster, since one process can
// be lucky for its whole life.
inline constexpr double kCloseBehind = 1.25;

// The planner's candidates, and what is known of each so far. Timing one is cheap and checking it
// is not, so a candidate is checked only if it might be chosen. Indices are of the set.
class Field {
 public:
  // All must outlive this object. The set's model must have its inputs.
  Field(const PlanRequest& request, CandidateSet& set, Budget& budget);

  const PlanRequest& request() const { return *request_; }
  const Setup& setup() const { return *set_->models().front().setup; }
  const DeviceInfo& device() const { return setup().runner->device(); }
  Budget& budget() const { return *budget_; }
  CostCache& cache() { return cache_; }
  CostMeter& meter() { return meter_; }
  const Expenses& expenses() const { return meter_.expenses(); }
  OutputChecks& checks() { return checks_; }
  Notices& notices() { return notices_; }  // For every result.

  std::size_t size() const { return set_->candidates().size(); }
  ComparedCandidate& operator[](std::size_t index) const { return set_->candidates()[index]; }
  bool is_single(std::size_t index) const { return !(*this)[index].request.placement; }

  // In as many streams as the goal asks for.
  Placement placement_of(std::size_t index) const;
  Placement whole_on(const BackendSpec& backend) const;

  // Adds a candidate. `cost` is what its placement took in a trial, if it had one.
  std::size_t enter(const Placement& placement, std::optional<double> cost = {});

  // Each returns whether the candidate may still be chosen.
  bool time(std::size_t index);
  bool check(std::size_t index);
  bool confirm_accuracy(std::size_t index, Nanoseconds time);
  bool is_in_the_running(std::size_t index) const;

  // Whether the same backend is wrong on other threads or CPUs, and this one has not been checked.
  bool has_wrong_kin(std::size_t index) const;

  bool is_checked(std::size_t index) const { return checked_.contains(index); }
  std::optional<double> cost(std::size_t index) const;
  std::optional<double> first_cost(std::size_t index) const;

  // Those that have a cost and are in the running, the fastest first.
  std::vector<std::size_t> by_cost() const;

  // The answer so far: the fastest checked single of the best standing, or with none such a split.
  std::optional<std::size_t> leader() const;

  // Checks the fastest, and then the next, until one passes. Once there is any answer, the budget
  // limits that. The leader becomes the yardstick.
  std::optional<std::size_t> find_leader();

  // What it takes to check a new placement, and to race it against the leader.
  Nanoseconds time_to_confirm(const Placement& placement) const;

  // A candidate that is neither timed nor has failed is not among the results.
  void leave_out(std::size_t index, std::string reason) { left_out_[index] = std::move(reason); }
  const std::map<std::size_t, std::string>& left_out() const { return left_out_; }

 private:
  std::vector<std::size_t> order_of_checking() const;
  void arrange(std::size_t index);
  void refuse_lowering(ComparedCandidate& candidate) const;

  const PlanRequest* request_;
  CandidateSet* set_;
  Budget* budget_;
  Notices notices_;
  OutputChecks checks_;
  CostCache cache_;
  CostMeter meter_;
  std::set<std::size_t> checked_;
  std::map<std::size_t, double> trial_costs_;
  std::map<std::size_t, std::string> left_out_;
};

// What a backend has in common with itself on other threads and CPUs.
BackendSpec family_of(BackendSpec backend);

// As many streams as the placement's CPUs hold, or as fill its pipeline, if the goal is throughput.
int streams_for(Goal goal, const Placement& placement, std::span<const Cluster> clusters);

}  // namespace nnlap
