#pragma once

#include <span>
#include <string>

#include "host/result/findings.h"

// Reports that are saved as files: this page, the table of csv.h and the drawing of dot.h. Each is
// a function from findings, fresh or read from files, to the file's text; the caller writes it.
//
// The page's lead comes from text/lead.h. Its tables are those of the terminal for one command, and
// those of text/digest.h for many. It also carries each document's JSON, from which page.js draws
// the result that the reader chooses.
namespace nnlap {

// One page that needs no network. Its lead and its tables need no scripts either.
std::string to_html(std::span<const Findings> documents);

}  // namespace nnlap
