#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/plan/engine_facts.h"

// Where an engine's files come from, and which of them belong together.
namespace nnlap {

// An engine with no wheel is whatever build nnlap finds on the device, and no kit downloads it.
bool has_wheel(const EngineFacts& engine);

// What the user can do about a device that lacks the engine.
std::string how_to_supply(const EngineFacts& engine);

// The patterns of its other files, from its library's folder. Some start with "..".
std::vector<std::filesystem::path> companions_of(const EngineFacts& engine);

}  // namespace nnlap
