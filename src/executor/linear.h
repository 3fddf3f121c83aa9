#pragma once

#include <memory>
#include <vector>

#include "engine/session.h"

namespace nnlap {

// Runs a session for each of the plan's segments, in a fixed order on the calling thread.
std::unique_ptr<Session> make_linear_session(const Plan& plan,
                                             std::vector<std::unique_ptr<Session>> sessions);

}  // namespace nnlap
