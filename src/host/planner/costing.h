#pragma once

#include "host/candidates/candidate_set.h"
#include "host/planner/proposals.h"

namespace nnlap {

// All that the planner knows before it races.
struct Costing {
  std::vector<std::optional<double>> predicted;  // By candidate.
  std::vector<ProposedSplit> proposals;
  std::string why_no_split;  // If there are none.
  TrialCounts trials;
};

// Measures the single backends, whose outputs have been checked, and looks for
// splits among them. Reads and writes exec_time.json if asked.
Costing measure_costs(const std::deque<ComparedCandidate>& singles, const PlanRequest& request,
                      Budget& budget, Notices& notices);

}  // namespace nnlap
