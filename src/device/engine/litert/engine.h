#pragma once

#include "device/engine/session.h"

namespace nnlap::litert {

// LiteRT through its CompiledModel C API, as of release 2.1.6; or through its classic Interpreter,
// if that is the variant or all that the library has.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::litert
