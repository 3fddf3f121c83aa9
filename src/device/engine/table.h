#pragma once

#include <memory>
#include <vector>

#include "device/engine/session.h"

namespace nnlap {

// Every engine that nnlap knows, installed or not. Loads none of them.
std::vector<EngineFacts> describe_engines();

// Loads the engine's library into this process for good. The spec must name a variant.
std::unique_ptr<Engine> open_engine(const BackendSpec& spec);

}  // namespace nnlap
