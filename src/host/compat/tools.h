#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Other tools' flags and output, over nnlap's own studies. docs/drop-in.md lists every difference.

namespace nnlap::compat {

std::vector<std::string> tool_names();

// Reports its own errors, and returns the exit status that the tool would.
int run_tool(std::string_view name, std::span<const std::string> arguments);

// Gives nnlap each tool's name in a folder. It replaces nothing but links.
void make_links(const std::filesystem::path& folder);

}  // namespace nnlap::compat
