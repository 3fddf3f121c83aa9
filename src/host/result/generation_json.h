#pragma once

#include "host/result/document.h"

namespace nnlap::document {

Json weight_tally_json(const WeightTally& tally);
Json generation_json(const Generation& generation, Extent extent);

}  // namespace nnlap::document

namespace nnlap::reading {

Generation read_generation(const json_fields::Json& json);

}  // namespace nnlap::reading
