#pragma once

#include "core/model/model.h"

namespace nnlap::litert {

// The operators that look up, update the cache, work on indices and masks, or call a graph, whose
// own operators count apart. XNNPACK takes none of them. LiteRT tells only how many operators it
// left, so if those are as many as these, it has taken all the rest.
int count_bookkeeping(const nnlap::Model& model);

}  // namespace nnlap::litert
