#pragma once

#include <functional>
#include <string>

#include "host/result/result.h"

// The words that one generation's screen shares with the tables of several.
namespace nnlap {

std::string in_gigabytes(double bytes);

// " (1.2 to 1.4)", or nothing.
std::string bounds_of(const Figure& figure, const std::function<std::string(double)>& format);

// " ±3%", or nothing.
std::string reach_of(const Figure& figure);

std::string peak_of(const Result& result);
std::string weight_size(const Generation& generation);
std::string describe_limit(const Generation& generation);
std::string describe_text(const Quality& quality);

}  // namespace nnlap
