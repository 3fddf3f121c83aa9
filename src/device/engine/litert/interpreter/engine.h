#pragma once

#include "device/engine/session.h"

// LiteRT's classic Interpreter, with its external delegates. interpreter.h hides whether it is
// reached through C or Python, and graph_watch.h finds out what neither of those tells.
namespace nnlap::litert::classic {

// Whether `file` has the Interpreter's C API and no CompiledModel, as builds before LiteRT 2 do.
bool has_only_interpreter(const std::string& file);

// `file` is a library with the C API, the wheel's libLiteRt.so, or a Python that has the wheel.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::litert::classic
