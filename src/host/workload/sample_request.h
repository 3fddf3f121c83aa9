#pragma once

#include <filesystem>

#include "host/inputs/input_set.h"
#include "host/request/request.h"

// What the rest of a request means for reading its samples.
namespace nnlap {

// Finds the model's tokenizer, and settles whether only a few samples are held.
void complete_sample_request(const Interface& interface, RunRequest& request);

// Empty unless the labels are in a file.
std::filesystem::path labels_file_of(const RunRequest& request);

}  // namespace nnlap
