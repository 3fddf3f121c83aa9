#include "host/inputs/file_kind.h"

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/mapped_file.h"
#include "host/tensor_files/proto.h"

namespace nnlap {

FileContent content_of_file(const std::filesystem::path& path) {
  try {
    return content_of(MappedFile(path).bytes());
  } catch (const Error&) {
    return {};  // Reading it will say why.
  }
}

FileKind kind_of_extension(const std::filesystem::path& name) {
  const std::string extension = extension_of(name);
  if (extension == ".npz") return FileKind::kNpz;
  if (extension == ".h5" || extension == ".hdf5") return FileKind::kHdf5;
  if (extension == ".npy") return FileKind::kNpy;
  if (extension == ".pb") return FileKind::kProto;
  if (image_named(name).is_image()) return FileKind::kImage;
  if (extension == ".bin" || extension == ".raw") return FileKind::kRaw;
  if (extension == ".txt") return FileKind::kList;
  if (extension == ".csv" || extension == ".tsv") return FileKind::kTable;
  return extension == ".json" ? FileKind::kJson : FileKind::kUnknown;
}

FileKind kind_of_content(const std::filesystem::path& path) {
  const FileContent content = content_of_file(path);
  if (content.container == Container::kNpy) return FileKind::kNpy;
  if (content.container == Container::kHdf5) return FileKind::kHdf5;
  return content.is_image() ? FileKind::kImage : FileKind::kUnknown;
}

FileKind kind_of_file(const std::filesystem::path& path) {
  if (std::error_code unreadable; is_directory(path, unreadable))
    return is_test_data_set(path) ? FileKind::kDataSet : FileKind::kUnknown;
  const FileKind named = kind_of_extension(path);
  return named == FileKind::kUnknown ? kind_of_content(path) : named;
}

}  // namespace nnlap
