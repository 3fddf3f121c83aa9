#pragma once

#include <string_view>

#include "host/inputs/dump.h"
#include "host/inputs/given.h"

// The arguments that say where tensors come from and go. nnlap's --input extends IREE's, so nnlap's
// own command line and the IREE drop-in share these readers.
namespace nnlap::compat {

// [PORT=]LITERAL or [PORT=]@PATH.
TensorRequest read_tensor_request(std::string_view argument);

// [PORT=]PATH. The path may start with @, as for an input.
DumpRequest read_dump_request(std::string_view argument);

}  // namespace nnlap::compat
