#include "host/transport/carried_loader.h"

#include "core/base/packages.h"
#include "core/base/process.h"

namespace nnlap {

std::optional<std::filesystem::path> carried_loader(const std::filesystem::path& runner) {
  const auto loaders =
      find_matches(runner.parent_path().parent_path() / "lib/nnlap/system", "ld-linux*");
  return loaders.empty() ? std::nullopt : std::optional(loaders.front());
}

bool is_runners_greeting(std::string_view printed) { return printed.starts_with("nnlap-runner "); }

std::vector<std::string> own_runner_command() {
  const std::string runner = program_folder() / "nnlap-runner";
  const auto loader = carried_loader(runner);
  if (!loader ||
      is_runners_greeting(run_command({runner, "--version"}, {{"LD_PRELOAD", kCppLibrary}}).output))
    return {runner};
  return {*loader, "--library-path", loader->parent_path(), runner};
}

}  // namespace nnlap
