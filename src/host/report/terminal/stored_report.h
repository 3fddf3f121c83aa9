#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

// A command's own report, made again from findings that may have been read from a file. A file that
// was trimmed, or that another tool wrote, may lack what that report reads.
namespace nnlap {

// Adds nothing if the result was not timed, or lacks something.
void write_screen_again(Page& page, const Result& result);

// The table of several results, with what follows it. Adds nothing for one result, if none was
// timed, or if the findings lack something.
void write_overview_again(Page& page, const Findings& findings);

}  // namespace nnlap
