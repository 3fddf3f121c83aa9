#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/base/mapped_file.h"
#include "core/plan/json_fields.h"

namespace nnlap::genai {

// The genai_config.json of a plain text decoder. Its paths are relative, and stay in its folder.
struct Config {
  std::string architecture;
  std::int64_t vocabulary = 0;
  std::int64_t context_limit = 0;
  std::int64_t layers = 0;
  std::filesystem::path graph;  // The ONNX model.
  std::filesystem::path tokenizer_folder;
  json_fields::Json whole;
};

// Whether the text is such a file, of any kind of model, or a damaged one.
bool is_config(std::string_view text);

// Whether the file is of a kind of model that `read_config` refuses, as Whisper's is. A damaged
// file is not.
bool is_of_another_kind(const std::filesystem::path& config);

// Refuses other kinds of model, and what would make the engine load code or leave the folder.
Config read_config(const MappedFile& file);

// Empty if the object names none. Refuses a path that leaves the folder.
std::filesystem::path inner_path_at(const json_fields::Json& object, const char* key);

}  // namespace nnlap::genai
