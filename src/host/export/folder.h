#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// What in an export's folder is nnlap's to replace, and what is the user's.
namespace nnlap {

inline constexpr const char* kExportSettings = "settings.json";
inline constexpr const char* kExportProgram = "run.py";
inline constexpr const char* kEngineFolder = "engines";  // The program's modules.
inline constexpr std::string_view kSegmentFileStem = "segment_";

// Refuses a folder that an export could not be written to, or whose files it might overwrite. An
// earlier export may be replaced.
void require_exportable(const std::filesystem::path& folder, const std::string& model);

// Removes all of an earlier export but its settings. Removes nothing, and throws, if the program or
// a vector is the user's.
void remove_earlier_export(const std::filesystem::path& folder);

}  // namespace nnlap
