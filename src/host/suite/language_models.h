#pragma once

#include <optional>
#include <string>

#include "core/model/format.h"
#include "host/workload/workload.h"

// What a suite must know of a language model before it gives that model cells. `workload` is absent
// if the model cannot be opened.
namespace nnlap {

// Null unless its format only generates. A damaged model is told by its name.
const FormatTraits* generating_format_of(const std::string& model,
                                         const std::optional<Workload>& workload);

// Empty for a decoder, and for a damaged model, whose cell should fail.
std::string why_no_decoder(const std::string& model, const std::optional<Workload>& workload);

}  // namespace nnlap
