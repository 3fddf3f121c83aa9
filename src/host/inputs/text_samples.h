#pragma once

#include <string_view>
#include <vector>

#include "core/base/notices.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/named_tensor.h"

// The samples that a table or a JSON text holds. Their values take the types and shapes of the
// ports that they name, and those with no name are for `own_port`. Each sample has the same
// tensors.
namespace nnlap {

std::vector<TensorList> samples_in_csv(std::string_view text, char usual_separator,
                                       const Ports& ports, std::size_t own_port, Notices& notices);

std::vector<TensorList> samples_in_json(std::string_view text, const Ports& ports,
                                        std::size_t own_port);

}  // namespace nnlap
