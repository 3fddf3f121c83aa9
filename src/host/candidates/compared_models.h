#pragma once

#include "host/candidates/candidate_set.h"

// Forms of one network differ in the names of their ports, dimensions and entry points, so a flag
// that names one of those need only suit one of the models of a comparison.
namespace nnlap {

// Opens one of the comparison's models, without a signature or shapes that are meant for another.
ComparedModel open_among_others(Runner& runner, const ComparisonRequest& comparison,
                                const std::string& path, const std::optional<BackendSpec>& backend);

// Candidates race at one shape of each input.
void refuse_shape_sweep(const OpenModel& model);

// The model for which the inputs are made, and from which the others take theirs. It is the first
// that takes the request's shapes or, if nothing settles its free dimensions, one that has none.
ComparedModel& source_of_inputs(std::deque<ComparedModel>& models);

}  // namespace nnlap
