#pragma once

#include "host/report/text/page.h"
#include "host/result/findings.h"

// What goes to stderr.
namespace nnlap {

void write_error(Page& page, const Error& error);
void write_note(Page& page, std::string_view text);

void write_notices(Page& page, const Notices& notices);

// Notes, warnings, mismatches and errors. A message that several results share is written once.
void write_messages(Page& page, const Findings& findings);

}  // namespace nnlap
