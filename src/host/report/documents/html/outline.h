#pragma once

#include <string>

#include "host/result/findings.h"

namespace nnlap {

// A document's JSON as a page's script takes it. Each result's samples are thinned to a `series`,
// and it gains the `tone` of its row. Each part of a profile gains its figures as text, in `shown`.
std::string outline_of(const Findings& findings);

}  // namespace nnlap
