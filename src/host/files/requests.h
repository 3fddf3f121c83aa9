#pragma once

#include "host/commands/exec.h"
#include "host/files/footprint.h"
#include "host/request/generate_request.h"

// The paths that each kind of request names. A field that holds a path must be listed here.
namespace nnlap {

void add_paths(Footprint& footprint, const BackendSpec& backend);
void add_paths(Footprint& footprint, const RunRequest& request);
void add_paths(Footprint& footprint, const ComparisonRequest& request);
void add_paths(Footprint& footprint, const PlanRequest& request);
void add_paths(Footprint& footprint, const TuneRequest& request);
void add_paths(Footprint& footprint, const GenerateRequest& request);
void add_paths(Footprint& footprint, const ExecRequest& request);

}  // namespace nnlap
