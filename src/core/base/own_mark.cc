#include "core/base/own_mark.h"

#include "core/base/error.h"
#include "core/base/mapped_file.h"
#include "core/base/text.h"

namespace nnlap {

bool has_own_mark(const std::filesystem::path& path) {
  try {
    return as_text(MappedFile(path).bytes()).ends_with(kOwnMark);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace nnlap
