#pragma once

#include "engine/session.h"

namespace nnlap::onert {

// Samsung ONE's runtime through its C API. It reads its settings from the environment, which this
// changes as each session is loaded and prepared.
std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file);

}  // namespace nnlap::onert
