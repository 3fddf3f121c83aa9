#pragma once

#include <span>

#include "report/page.h"
#include "result/result.h"

// What goes to stderr.
namespace nnlap {

void write_error(Page& page, const Error& error);

// Notes, warnings, mismatches and errors. One that several results share is written once.
void write_messages(Page& page, std::span<const Result> results);

}  // namespace nnlap
