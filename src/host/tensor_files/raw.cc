#include "host/tensor_files/raw.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "host/tensor_files/file_content.h"

namespace nnlap {
namespace {

void require_raw(const std::filesystem::path& path, std::span<const std::byte> bytes,
                 std::size_t item_size) {
  if (const FileContent content = content_of(bytes); content.container != Container::kNone) {
    throw usage_error("this is {}, and not raw numbers", content.name)
        .with_hint(content.container == Container::kOther
                       ? "save the tensor as .npy, .npz or .csv"
                       : "give it as @FILE, with no shape and type before it");
  }
  const std::string extension = extension_of(path);
  if (looks_like_text(bytes, item_size, extension == ".bin" || extension == ".raw")) {
    throw usage_error("this is text, and not raw numbers")
        .with_hint(
            "text is read from a .csv, .tsv, .json or .txt file that is given as @FILE; if "
            "these bytes are the elements, save them as .npy");
  }
}

}  // namespace

Shape shape_holding(const TensorSpec& spec, std::int64_t count) {
  if (!spec.shape || std::ranges::count(*spec.shape, kFreeDimension) > 1) {
    throw usage_error("{} do not tell the dimensions of {}", count_of(count, "bare value"),
                      spec.shape_text())
        .with_hint("put the shape and type first, as in 1x8xf32=...");
  }
  Shape shape = *spec.shape;
  const auto free = std::ranges::find(shape, kFreeDimension);
  if (free != shape.end()) {
    *free = 1;
    *free = count / std::max<std::int64_t>(1, element_count(shape));
  }
  if (element_count(shape) == count) return shape;
  if (free != shape.end()) {
    throw usage_error("it needs {}, which {} cannot fill", spec.shape_text(),
                      count_of(count, "value"));
  }
  throw usage_error("it needs {} ({}), but got {}", count_of(element_count(shape), "value"),
                    spec.shape_text(), count);
}

HeldTensor read_raw(const std::filesystem::path& path, const TensorSpec& spec) {
  const MappedFile file(path);
  const std::size_t size = file.bytes().size();
  const std::size_t item_size = size_of(spec.type);
  if (item_size == 0) {
    throw usage_error("a raw file needs a known numeric type")
        .with_hint("put the shape and type first, as in 1x8xf32=@FILE, or use a .npy file");
  }
  require_raw(path, file.bytes(), item_size);
  if (spec.shape && is_fixed(*spec.shape) && byte_size(spec.type, *spec.shape) != size) {
    throw usage_error("it needs {} bytes ({} {}), but the raw file has {}",
                      byte_size(spec.type, *spec.shape), name_of(spec.type), spec.shape_text(),
                      size);
  }
  if (size % item_size != 0) {
    throw usage_error("the raw file's {} bytes are not a whole number of {} values", size,
                      name_of(spec.type));
  }
  const Shape shape = shape_holding(spec, static_cast<std::int64_t>(size / item_size));
  return HeldTensor(TensorLocation{spec.type, shape, absolute(path), 0, size});
}

}  // namespace nnlap
