#pragma once

#include <string>

#include "host/history/trend.h"

namespace nnlap {

// Each cell's figures night by night, with its changes marked and listed.
std::string to_html(const History& history);

}  // namespace nnlap
