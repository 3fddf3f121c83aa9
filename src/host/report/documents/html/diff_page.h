#pragma once

#include <string>

#include "host/history/diff.h"

namespace nnlap {

// `before` and `after` name the two sides.
std::string to_html(Diff diff, std::string_view before, std::string_view after);

}  // namespace nnlap
