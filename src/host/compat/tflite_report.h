#pragma once

#include <span>
#include <string>

#include "host/result/result.h"

// The lines of benchmark_model that scripts parse.

namespace nnlap::compat {

// The runs' times are in nanoseconds.
std::string tflite_summary(const Result& result, std::span<const double> warmup,
                           std::span<const double> timed, bool with_peak);

enum class TableStyle : bool { kText, kCsv };

std::string tflite_profile(const Profile& profile, TableStyle style);

}  // namespace nnlap::compat
