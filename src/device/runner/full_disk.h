#pragma once

#include <filesystem>

#include "core/base/error.h"

namespace nnlap {

// Engines do not check that their profiles were written, so a full disk shows as a damaged file.
// If `folder` has no room, this gives an error that says so, and otherwise `error`.
Error blame_full_disk(const Error& error, const std::filesystem::path& folder);

}  // namespace nnlap
