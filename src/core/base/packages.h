#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds what Python wheels installed, without running Python. The folders searched are those in
// NNLAP_ENGINE_PATH if it is set, and otherwise those beside this program: lib/nnlap/engines, then
// the site-packages of the environment that it is installed in.
namespace nnlap {

std::vector<std::filesystem::path> package_folders();

// Unlike glob(3), this takes `root` literally, whatever characters it has, and never leaves it.
std::vector<std::filesystem::path> find_matches(const std::filesystem::path& root,
                                                const std::filesystem::path& pattern);

// The first match of a shell pattern such as "openvino/libs/libopenvino_c.so*".
std::optional<std::filesystem::path> find_in_packages(std::string_view pattern);

// The version of the distribution that installed `file`, if it was installed by one. The name has
// underscores, as in "ai_edge_litert".
std::optional<std::string> distribution_version(const std::filesystem::path& file,
                                                std::string_view distribution);

// The interpreter of the environment that holds `file`.
std::optional<std::filesystem::path> python_for(const std::filesystem::path& file);

}  // namespace nnlap
