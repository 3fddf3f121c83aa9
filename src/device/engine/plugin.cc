#include "device/engine/plugin.h"

#include <map>
#include <mutex>

#include "core/base/error.h"
#include "core/base/file.h"

namespace nnlap {

const Plugin& require_plugin(std::string_view engine) {
  for (const Plugin& plugin : built_plugins()) {
    if (plugin.engine == engine) return plugin;
  }
  throw engine_error("this nnlap was built without its plug-in for {}", engine)
      .with_hint("`make` and nnlap's wheel have it, for Linux");
}

SharedLibrary load_plugin(const Plugin& plugin) {
  // The loader knows a library by its path, so the file stays open, lest another get its number.
  static std::map<std::string_view, MemoryFile> files;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!files.contains(plugin.engine)) {
    MemoryFile file("nnlap-plugin");
    file.append(std::as_bytes(plugin.image));
    files.emplace(plugin.engine, std::move(file));
  }
  return SharedLibrary(files.at(plugin.engine).path());
}

}  // namespace nnlap
