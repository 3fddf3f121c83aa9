#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/report/text/table.h"
#include "host/result/findings.h"

namespace nnlap {

// What a document opens with.
struct Lead {
  std::string advice;  // One short sentence.
  Tone tone = Tone::kPlain;
  std::vector<std::string> reasons;
  std::vector<std::string> cautions;
};

// Of one command's findings, or of many, as a suite leaves them.
Lead lead_of(std::span<const Findings> documents);

}  // namespace nnlap
