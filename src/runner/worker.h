#pragma once

namespace nnlap {

// Answers the requests that arrive on a descriptor, for one session, until it closes.
void serve_as_worker(int descriptor);

}  // namespace nnlap
