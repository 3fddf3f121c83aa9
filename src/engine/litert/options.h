#pragma once

#include "base/handle.h"
#include "engine/litert/api.h"
#include "plan/plan.h"

namespace nnlap::litert {

// The options with which to compile a segment.
Handle<Options> make_options(const Api& api, const Segment& segment);

// The CPU's, by LiteRT's names.
std::map<std::string, std::string> cpu_options(const BackendSpec& spec);

// Whether the spec makes XNNPACK compute floats in 16 bits.
bool forces_half_precision(const BackendSpec& spec);

}  // namespace nnlap::litert
