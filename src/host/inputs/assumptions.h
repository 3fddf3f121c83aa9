#pragma once

#include <span>
#include <string>

#include "core/base/notices.h"
#include "host/inputs/input_set.h"

// Tells the user where the time holds only for inputs that nnlap chose.
namespace nnlap {

void warn_of_assumed_dimensions(const Ports& inputs, const SettledShapes& settled,
                                Notices& notices);
void warn_of_assumed_values(const Ports& inputs, std::span<const InputOrigin> origins,
                            Notices& notices);

// `steered` has InputRole::steered for each input, of the model that takes `set`.
void warn_of_data_dependence(const Ports& inputs, const InputSet& set,
                             std::span<const std::string> steered, Notices& notices);

// Warns if each step of a fed sequence takes several tokens, and they are not new ones.
void warn_of_repeated_tokens(const Ports& inputs, const InputSet& set, Notices& notices);

}  // namespace nnlap
