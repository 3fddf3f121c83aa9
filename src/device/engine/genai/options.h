#pragma once

#include <string>
#include <vector>

#include "core/plan/backend_spec.h"
#include "core/plan/json_fields.h"

// A folder is someone else's file, and its options can make the engine write files, choose another
// provider or sample. So only those on a list are passed on, which change nothing but how the CPU
// does the work. set.KEY takes the same ones.
namespace nnlap::genai {

struct Options {
  json_fields::Json session = json_fields::Json::object();
  json_fields::Json search = json_fields::Json::object();
  std::vector<std::string> left_out;  // Of the folder's options, those that may matter to speed.

  std::int64_t chunk_size() const;  // The most tokens to read at once.
  bool shares_buffer() const;       // Whether a step writes into the cache where it is.
};

// Refuses a precision, an unknown key and a value of the wrong kind.
Options options_of(const BackendSpec& backend);

// Adds the options of a genai_config.json, where the backend has not set them.
void add_folder_options(const json_fields::Json& config, Options& options);

}  // namespace nnlap::genai
