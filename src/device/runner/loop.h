#pragma once

#include "core/protocol/messages.h"
#include "core/trace/buffer.h"
#include "device/engine/session.h"
#include "device/runner/input_rotation.h"
#include "device/runner/pacer.h"

namespace nnlap {

// Whether the times of runs at this stage reach a result.
inline bool is_measured(Mark stage) {
  return stage == Mark::kFirstRun || stage == Mark::kTimed || stage == Mark::kProfile;
}

// A session, with what the loop keeps for it from block to block.
struct Stream {
  Session* session;
  InputRotation inputs;
  TraceBuffer* trace;
  std::uint16_t index = 0;
  Pacer pacer;
};

// The one measuring loop. A time is one Session::run between two clock reads.
protocol::Block run_block(Stream& stream, const protocol::RunBlock& request);

void run_once(Stream& stream, const protocol::RunOnce& request);

}  // namespace nnlap
