#pragma once

#include <filesystem>

#include "core/protocol/messages.h"

namespace nnlap {

// Runs another program in `folder`, and passes what it prints to `output` as it comes. If `hang_up`
// becomes readable, the program and all that it started are killed.
protocol::Exited execute(const protocol::Execute& request, const std::filesystem::path& folder,
                         int hang_up, int output);

}  // namespace nnlap
