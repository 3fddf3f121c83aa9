#pragma once

#include <optional>

#include "host/schedule/cost_table.h"

namespace nnlap {

// Successive tasks that run as one segment of a pipeline.
struct PipelineStage {
  std::size_t end = 0;  // The first task of the next.
  std::size_t processor = 0;
  double duration = 0;
};

struct Stages {
  std::vector<PipelineStage> stages;
  double period = 0;  // From one result to the next: the load of the busiest lane.
};

// The tasks, in their own order, in the stages with the shortest period: from two to three, or to
// as many as there are lanes. A lane may have several, as a CPU has before and after an
// accelerator. Processors that are alone get none. Nothing if no such stages can run.
std::optional<Stages> find_stages(const CostTable& table);

}  // namespace nnlap
