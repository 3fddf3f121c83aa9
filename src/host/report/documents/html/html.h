#pragma once

#include <span>
#include <string>

#include "host/result/findings.h"

// Reports that are saved as files: this page, the table of csv.h and the drawing of dot.h. Each is
// a function from findings, fresh or read from files, to the file's text; the caller writes it.
//
// The page's conclusions and tables come from text/digest.h. The page also carries each document's
// JSON, from which page.js and charts.js draw the row that the reader chooses.
namespace nnlap {

// One page that needs no network. Its conclusion and its tables need no scripts either.
std::string to_html(std::span<const Findings> documents);

}  // namespace nnlap
