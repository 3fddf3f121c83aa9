#pragma once

#include <span>
#include <string>

#include "host/report/text/page.h"
#include "host/result/findings.h"

// Keeps a time from being read without what the check found.
namespace nnlap {

// Starts a report's first line with a warning, if any result's outputs are wrong.
Page& flag_wrong_outputs(Page& page, std::span<const Result> results);

// A row's verdict against `base`, with what keeps that row from winning. One whose outputs are
// wrong is not called faster.
std::string with_standing(std::string verdict, const Findings& findings, std::size_t base,
                          std::size_t row);

}  // namespace nnlap
