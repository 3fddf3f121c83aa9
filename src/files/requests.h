#pragma once

#include "files/footprint.h"
#include "study/exec.h"
#include "study/request.h"

// The paths that each kind of request names. A field that holds a path must be listed here.
namespace nnlap {

void add_paths(Footprint& footprint, const BackendSpec& backend);
void add_paths(Footprint& footprint, const RunRequest& request);
void add_paths(Footprint& footprint, const ContestRequest& request);
void add_paths(Footprint& footprint, const PlanRequest& request);
void add_paths(Footprint& footprint, const ExecRequest& request);

}  // namespace nnlap
