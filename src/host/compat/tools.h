#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The compat module lets nnlap stand in for other benchmark tools, so that scripts written for
// those tools keep working. docs/drop-in.md lists every difference.
//
// The cli calls run_tool when nnlap is started under a tool's name, or as `nnlap compat TOOL`. Each
// tool reads its own flags (flags.h) into a request, measures through nnlap's commands
// (measuring.h), and prints the result in the tool's format.
namespace nnlap::compat {

std::vector<std::string> tool_names();

// Reports its own errors, and returns the exit status that the tool would.
int run_tool(std::string_view name, std::span<const std::string> arguments);

// Gives nnlap each tool's name in a folder. It replaces nothing but links.
void make_links(const std::filesystem::path& folder);

}  // namespace nnlap::compat
