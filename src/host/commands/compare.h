#pragma once

#include "host/request/request.h"
#include "host/result/findings.h"

// The commands that take several models or backends. A candidate's failure and Ctrl-C are results.
// Bad arguments or files are thrown.
namespace nnlap {

Findings compare_models(const ComparisonRequest& request);

// A roofline costs a measurement of the device, which not every report has a use for.
enum class Rooflines : std::uint8_t { kMeasured, kLeftOut };

Findings profile_models(const ComparisonRequest& request,
                        Rooflines rooflines = Rooflines::kMeasured);

}  // namespace nnlap
