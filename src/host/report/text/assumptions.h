#pragma once

#include <string>

#include "host/result/result.h"

namespace nnlap {

// The flags that would give the generated settings their values: "--input size=512,512".
std::string describe_settings(const Result& result);

// The shapes of the first few outputs: "1x8, 0x3".
std::string describe_outputs(const Result& result);

// What a headline must own up to, each after a space. A table may show the outputs instead.
std::string describe_assumptions(const Result& result, bool with_outputs = true);

}  // namespace nnlap
