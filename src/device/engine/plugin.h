#pragma once

#include <span>
#include <string_view>

#include "core/base/shared_library.h"

// A plug-in gives a C interface to an engine that has only a C++ one. It is a shared library, built
// from the `plugin` folder in the engine's own, and carried inside the runner and libnnlap. So it
// reaches every install, kit and device with them, and is never from another build.
namespace nnlap {

struct Plugin {
  std::string_view engine;
  std::string_view version;  // Of the engine's headers, which the engine's library must match.
  std::span<const unsigned char> image;
};

// cmake/Plugins.cmake writes the definition.
std::span<const Plugin> built_plugins();

// Throws if this build has none for the engine.
const Plugin& require_plugin(std::string_view engine);

// The engine's libraries must be loaded already.
SharedLibrary load_plugin(const Plugin& plugin);

}  // namespace nnlap
