#pragma once

#include <filesystem>
#include <string_view>

namespace nnlap {

// The last bytes of the samples that nnlap writes into a folder, as a zip's comment or a
// TensorProto's doc_string. A later dump may replace those, and no others.
inline constexpr std::string_view kOwnMark = "written by nnlap";

bool has_own_mark(const std::filesystem::path& path);

}  // namespace nnlap
