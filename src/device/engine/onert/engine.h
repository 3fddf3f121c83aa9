#pragma once

#include "device/engine/session.h"

namespace nnlap::onert {

// Samsung ONE's runtime through its C API. It reads its settings from the environment, which this
// changes while a session is loaded, prepared and first run.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::onert
