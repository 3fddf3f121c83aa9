#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

// The files that cells are measured from.
namespace nnlap {

// Of a file, a package, a folder to search, or a pattern. Throws if there is none.
std::vector<std::string> find_models(const std::string& entry);

// The sizes and times of a file, or of those in a folder. Empty if there is none.
std::string state_of(const std::filesystem::path& path);

// The same, for all that these arguments of a command name.
std::string state_of_named_files(std::span<const std::string> arguments);

// Makes the paths in an argument start at the current folder, wherever it is used later.
std::string anchored(std::string argument);

}  // namespace nnlap
