#include "host/workload/importable.h"

#include <algorithm>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/cutting/gathering.h"

namespace nnlap {

namespace fs = std::filesystem;

fs::path importable_file(const Model& model, const fs::path& scratch) {
  if (const Rewrite* const rewrite = traits_of(model.format).rewrite) {
    fs::path file = scratch / fmt::format("model{}", traits_of(rewrite->target).extension);
    replace_file(file, rewrite->convert(model.file.bytes()));
    return file;
  }
  // ONNX's library refuses even hard links.
  const auto is_hard_link = [](const MappedFile& file) {
    return fs::hard_link_count(file.path()) > 1;
  };
  if (is_scattered(model) || std::ranges::any_of(model.weight_files, is_hard_link))
    return gather(model, scratch / "gathered");
  return fs::absolute(model.file.path());
}

}  // namespace nnlap
