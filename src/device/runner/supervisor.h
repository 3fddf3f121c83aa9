#pragma once

// The runner module is nnlap-runner, the program that measures on a device. The host's transport
// module starts it and sends it the requests of core/protocol/messages.h.
//
// main() calls `supervise`. The supervisor forks a worker for each session (worker_process.h), so
// that an engine's crash costs only that session. The worker (worker.h) loads the plan, and times
// blocks of runs in the one measuring loop (loop.h).
namespace nnlap {

// Answers requests until `input` closes, passing each to the worker that it names. It never loads
// an engine, so no engine can take it down. No worker outlives the call.
void supervise(int input, int output);

}  // namespace nnlap
