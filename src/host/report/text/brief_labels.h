#pragma once

#include <string>
#include <vector>

#include "host/result/findings.h"

namespace nnlap {

// A command's labels can be typed back to nnlap. A document is only read, so it leaves out what all
// the labels share: options such as "threads=1", and the ends of the models' names.
struct BriefFindings {
  explicit BriefFindings(Findings whole);

  Findings findings;
  std::vector<std::string> shared_options;
};

}  // namespace nnlap
