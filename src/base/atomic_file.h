#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace nnlap {

// Replaces `path` all at once with the file that `write` makes at the path it is given: a reader,
// a crash or a full disk leaves the old file or the new one, never a part. A link is followed. A
// device or pipe, which cannot be replaced, is written in place.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);
void replace_file(const std::filesystem::path& path, std::string_view contents);

// Refuses a path that replace_file could not write, so that no measurement is made for nothing.
void require_writable(const std::filesystem::path& path);

// A slip such as `--json model.onnx` must not cost the user their model.
void refuse_overwriting(std::span<const std::string> read, std::string_view what,
                        const std::string& written);

}  // namespace nnlap
