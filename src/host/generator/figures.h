#pragma once

#include "host/candidates/measurement.h"

// From the steps of timed generations to figures. Pure functions.
namespace nnlap {

// The measurement must have a timing.
GenerationTimes generation_times(const Measurement& measurement, const GenerationSetting& setting,
                                 std::int64_t weight_bytes_per_token);

// Only `preparing` depends on the setting, so every worker's load counts.
Figure load_time(std::span<const Nanoseconds> loads, Nanoseconds preparing);

// Gives each comparison the ratios of the time in the prefill and in decoding, from the rounds that
// its own ratio comes from. `results` are those of `field`, with their generations' times.
void compare_parts(std::span<Measurement* const> field, std::span<const Result> results,
                   std::span<Comparison> comparisons);

}  // namespace nnlap
