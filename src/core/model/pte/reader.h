#pragma once

#include "core/model/model.h"

namespace nnlap::pte {

// Each method becomes a signature over a graph without operators, and `forward` is the main one.
// The exporter has already handed most operators to a delegate, in that backend's own form.
Model read(const MappedFile& file);

}  // namespace nnlap::pte
