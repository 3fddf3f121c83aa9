#pragma once

#include <functional>
#include <string_view>

#include "host/report/text/page.h"

// What a person reads in a terminal. Each command has a report in this folder, a function that
// writes its findings on a Page (write_results, write_comparison, write_diff and so on). The caller
// hands the page's text to write_to_stdout. Progress, warnings and errors go through tell() to
// standard error, so that a report can be piped.
namespace nnlap {

void write_to_stdout(std::string_view text);

// There is nowhere to report a failure to write to standard error.
void write_to_stderr(std::string_view text);
void tell(const std::function<void(Page&)>& write_message);

}  // namespace nnlap
