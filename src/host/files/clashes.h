#pragma once

#include "host/files/footprint.h"

namespace nnlap {

// Throws unless every output can be written, and none would
//   - replace a file that the command reads, or what another of its outputs writes;
//   - replace a model, or put text in place of a binary file;
//   - replace a file that nnlap did not write, in a folder that the command reads;
//   - become a sample of such a folder.
// Paths are compared by the file that they lead to, through symbolic and hard links. A stream may
// take several outputs. Drafts that a killed nnlap left beside the outputs are removed.
void refuse_clashes(const Footprint& footprint);

}  // namespace nnlap
