#pragma once

#include "host/result/accuracy_figures.h"
#include "host/result/document.h"

namespace nnlap::document {

Json accuracy_json(const Accuracy& accuracy, Extent extent);
Json difference_json(const AccuracyDifference& difference);

}  // namespace nnlap::document

namespace nnlap::reading {

// Nothing for a metric that this version does not know.
std::optional<Accuracy> read_accuracy(const json_fields::Json& json);

}  // namespace nnlap::reading
