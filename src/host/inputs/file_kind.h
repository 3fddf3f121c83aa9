#pragma once

#include <cstdint>
#include <filesystem>

#include "host/tensor_files/file_content.h"

// Which reader a file of samples needs.
namespace nnlap {

// In order of priority, in a folder of mixed files.
enum class FileKind : std::uint8_t {
  kDataSet,
  kNpz,
  kHdf5,
  kNpy,
  kProto,
  kImage,
  kRaw,
  kList,
  kTable,
  kJson,
  kUnknown
};

// Nothing marks a file that cannot be read.
FileContent content_of_file(const std::filesystem::path& path);

FileKind kind_of_extension(const std::filesystem::path& name);
FileKind kind_of_content(const std::filesystem::path& path);

// By its extension. Where that tells nothing, its first bytes decide.
FileKind kind_of_file(const std::filesystem::path& path);

}  // namespace nnlap
