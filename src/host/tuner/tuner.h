#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

// The tuner finds the fastest way to run a model, or a variant of it, within an accuracy budget.
// docs/tuning.md gives the method.
//
//   variant     a file: the original, or what a recipe made of it (variant_set.h)
//   candidate   a variant on a backend, or through a plan (tuned_candidate.h)
//   yardstick   the original on its home engine, which is in every screening
//   pace        a candidate's time over the yardstick's, from its screening (tuned_set.h)
//   accepted    within the accuracy budget, on samples that did not calibrate (judge.h)
//
// Candidates are screened, the fastest are judged, those that miss are mixed with higher precision
// (mixing.h), the best few meet in the finals (finals.h), and the winner is written (folder.h).
namespace nnlap {

Findings tune_model(const TuneRequest& request);

}  // namespace nnlap
