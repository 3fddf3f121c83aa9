#include "core/base/unicode.h"

#include <filesystem>

#include "core/base/error.h"

// A path is the standard library's one converter between encodings that is not deprecated.

namespace nnlap {

std::string to_utf8(const std::u32string& text) {
  try {
    return std::filesystem::path(text).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw usage_error("a string is not valid Unicode");
  }
}

std::u32string to_utf32(std::string_view utf8) {
  try {
    return std::filesystem::path(utf8).u32string();
  } catch (const std::filesystem::filesystem_error&) {
    throw usage_error("a string is not valid UTF-8");
  }
}

}  // namespace nnlap
