#pragma once

#include <CLI/App.hpp>

#include "host/completion/completion.h"

namespace nnlap {

// nnlap itself, and then each of its commands.
std::vector<CommandOutline> outline_of(const CLI::App& app);

}  // namespace nnlap
