#include "runner/loop.h"

#include <algorithm>
#include <numeric>

#include "system/core_probe.h"

namespace nnlap {

protocol::Block run_block(Session& session, InputRotation& inputs,
                          const protocol::RunBlock& request) {
  protocol::Block block;
  block.times.reserve(request.most_runs);
  if (request.restart) inputs.restart();
  block.core_shared = request.probe_core && probe_core().shared;

  if (request.lead_in) session.run();

  const Nanoseconds cpu_before = process_cpu_time();
  const Nanoseconds block_start = now();
  Nanoseconds end = 0;
  do {
    inputs.advance();
    const Nanoseconds start = now();
    session.run();
    end = now();
    block.times.push_back(end - start);
  } while (std::ssize(block.times) < request.most_runs &&
           (end - block_start < request.duration || inputs.within_sequence()));

  // Reading the CPU clock is a system call, so it is read once a block. The time between runs is
  // this thread's own work, and is taken off.
  const Nanoseconds between_runs =
      end - block_start - std::reduce(block.times.begin(), block.times.end());
  block.cpu_time = std::max<Nanoseconds>(0, process_cpu_time() - cpu_before - between_runs);
  block.core_shared |= request.probe_core && probe_core().shared;
  return block;
}

}  // namespace nnlap
