#pragma once

#include <filesystem>
#include <vector>

// A kit that nnlap made unasked, and that nobody has changed since, follows from nnlap and its
// base. To a suite it is the same as no kit, or the cell that made it would have to be measured
// again.
namespace nnlap {

// Where this nnlap may have a base for each platform, the preferred folder first.
std::vector<std::filesystem::path> kit_base_folders();

// Marks a kit's files as they are now. The kit may then be moved.
void mark_as_unasked(const std::filesystem::path& kit);
bool is_unasked(const std::filesystem::path& kit);

// The folders that a result on another device may rest on: the bases, and the user's own kits.
std::vector<std::filesystem::path> kit_sources();

}  // namespace nnlap
