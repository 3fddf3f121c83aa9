#pragma once

#include "engine/session.h"
#include "protocol/messages.h"
#include "runner/input_rotation.h"

namespace nnlap {

// The one measuring loop. A time is one Session::run between two clock reads.
protocol::Block run_block(Session& session, InputRotation& inputs,
                          const protocol::RunBlock& request);

}  // namespace nnlap
