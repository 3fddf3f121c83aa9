#pragma once

#include <string>

#include "host/history/diff.h"
#include "host/report/text/page.h"

namespace nnlap {

void write_diff(Page& page, const Diff& diff);

// For a pull request.
std::string to_markdown(const Diff& diff);

// A test case for each cell.
std::string to_junit(const Diff& diff);

}  // namespace nnlap
