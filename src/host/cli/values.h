#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/clock.h"
#include "host/result/planning.h"
#include "host/tensor_files/image.h"

// The values of options. Each reader takes all of its text, or throws.
namespace nnlap {

inline constexpr std::int64_t kMostRuns = 100'000'000;
inline constexpr std::int64_t kMostSteps = 100'000;
inline constexpr std::int64_t kMostStreams = 256;

std::string read_nonempty(std::string_view text);
std::int64_t read_count(std::string_view text, std::int64_t least, std::int64_t most);
std::uint64_t read_seed(std::string_view text);

// In seconds, unless it ends in us, ms, m or min.
Nanoseconds read_seconds(std::string_view text);

// A size such as 64MB, where a kB is 1024 bytes.
double read_kilobytes(std::string_view text);
std::int64_t read_memory_limit_kb(std::string_view text);

double read_rate(std::string_view text);
double read_percent(std::string_view text);
double read_tolerance(std::string_view text);

// 0.01 or 1%.
double read_share(std::string_view text);
double read_max_drop(std::string_view text);
double read_min_cosine(std::string_view text);

ImageLayout read_layout(std::string_view text);
Goal read_goal(std::string_view text);
double read_degrees(std::string_view text);

// KEY=VALUE.
std::pair<std::string, std::string> read_assignment(std::string_view text);

// Numbers or fractions, between commas.
std::vector<double> read_reals(std::string_view text);

}  // namespace nnlap
