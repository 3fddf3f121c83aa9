#pragma once

#include "host/planner/survey.h"
#include "host/result/planning.h"

namespace nnlap {

struct ProposedSplit {
  Placement placement;  // With its predicted time, and the streams that the goal asks for.
  std::optional<Forecast> forecast;
};

// The best split that was found under each executor. It searches, measures what it finds, and
// searches again with what that taught, until nothing new turns up or the time is spent.
std::vector<ProposedSplit> propose_splits(Survey& survey, std::span<const Target> targets,
                                          Goal goal, const DeviceInfo& device);

// As many streams as the placement's CPUs hold, if the goal is throughput.
int streams_for(Goal goal, const Placement& placement, std::span<const Cluster> clusters);

}  // namespace nnlap
