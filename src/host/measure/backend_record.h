#pragma once

#include "host/measure/samples.h"
#include "host/workload/description.h"
#include "host/workload/setup.h"

// What a candidate's workers told of themselves. Pure functions.
namespace nnlap {

// The engines, their settings and their precision, with any warning about those. Without `setup`,
// the precision is left empty.
BackendRecord backend_record(const Description& description, const Setup* setup,
                             const Series& series, Notices& notices);

// Adds the times of a plan's segments and of an accelerator's legs.
void add_part_times(const Series& series, BackendRecord& backend, Notices& notices);

// A start-up phase's time is its median over the workers. The memory is the latest worker's.
std::vector<PhaseRecord> phases_of(const Series& series);

}  // namespace nnlap
