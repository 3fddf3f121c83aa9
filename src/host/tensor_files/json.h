#pragma once

#include <functional>

#include "host/tensor_files/written_tensor.h"

namespace nnlap {

// The samples of a JSON text, each of which has some tensors:
//   a number, a string or nested lists of them   one sample, of one tensor with no name
//   an object of those                           one sample, of tensors by name
//   a list of such objects                       a sample for each
// An object may stand inside another whose only key names no port, as in {"inputs": {...}}.
std::vector<std::vector<NamedWrittenTensor>> parse_json_tensors(
    std::string_view text, const std::function<bool(std::string_view)>& names_port);

}  // namespace nnlap
