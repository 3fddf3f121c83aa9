#pragma once

#include <span>

#include "host/report/text/page.h"
#include "host/result/profile.h"

// The tables of one profile.
namespace nnlap {

// The operators' names as tables show them, by row.
std::vector<std::string> shown_names(std::span<const OperatorTime> rows);

// Only the `top` slowest get rows.
void write_operators(Page& page, const Profile& profile, std::size_t top);

void write_types(Page& page, const Profile& profile);

// A tree of the modules that take the most time. Nothing if it would only repeat the operators.
void write_modules(Page& page, const Profile& profile);

}  // namespace nnlap
