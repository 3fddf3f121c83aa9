#pragma once

#include "host/planner/field.h"
#include "host/planner/survey.h"

namespace nnlap {

struct ProposedSplit {
  Placement placement;  // In the goal's streams. Its predicted time is what it took in its trial.
  Forecast forecast;
};

// Searches the survey's prices for the most promising split that has not been tried, tries it, and
// learns from that. A trial is begun only if the budget would then still hold the split's check and
// its race, so no gain is found too late to be confirmed.
class SplitSearch {
 public:
  // Both must outlive this object, and the field must have a leader.
  SplitSearch(Field& field, Survey& survey, bool may_use_lanes);

  // Until nothing promises a gain, several trials in a row have brought none, or the time is spent.
  void run();

  // The fastest that has been tried, and not taken before, of those whose backends are all right.
  std::optional<ProposedSplit> take_best(std::optional<Executor> executor = {});

  // Of those that have not been taken; or null.
  const Placement* fastest_left() const {
    return fastest() != nullptr ? &fastest()->split.placement : nullptr;
  }

  // For a backend that turned out to be wrong.
  void exclude(const BackendSpec& backend);

 private:
  struct Trial {
    std::size_t crewing = 0;
    Schedule schedule;
    std::vector<BackendSpec> backends;  // By processor.
    ProposedSplit split;
    double risk = 0;  // Added to the forecast for each cut, in choosing what to try.
    bool is_measured = false;
    bool is_taken = false;

    double time() const { return *split.placement.predicted; }
  };

  std::optional<Trial> most_promising() const;
  std::optional<Trial> on_most_threads(const Trial& best) const;
  void add_schedules(std::size_t crewing, std::vector<Trial>& found) const;
  void add_pipeline(std::size_t crewing, std::vector<Trial>& found) const;
  void add_neighbours(const Trial& best, std::vector<Trial>& found) const;
  Trial trial_of(std::size_t crewing, const PricedProcessors& priced, Schedule schedule) const;
  void finish(Trial& trial, const CostTable& table) const;
  PricedProcessors table_for(std::size_t crewing) const;
  const Trial* fastest() const;
  bool try_out(Trial trial);

  Field* field_;
  Survey* survey_;
  Goal goal_;
  double baseline_;  // The leader's cost.
  std::vector<Crewing> crewings_;
  std::vector<Trial> tried_;
  std::set<std::string> seen_;
};

}  // namespace nnlap
