#pragma once

namespace nnlap {

// Answers requests until `input` closes, passing each to the worker that it names. It never loads
// an engine, so no engine can take it down. No worker outlives the call.
void supervise(int input, int output);

}  // namespace nnlap
