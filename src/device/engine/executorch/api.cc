#include "device/engine/executorch/api.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "device/engine/plugin.h"

namespace nnlap::executorch {
namespace {

// The library itself does not tell.
std::string version_in(const std::filesystem::path& folder) {
  constexpr std::string_view kKey = "Version:";
  const std::string text = read_optional_text(folder / "pkgconfig/executorch.pc").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(kKey)) return std::string(trim(line.substr(kKey.size())));
  }
  return {};
}

// The other libraries find the runtime by its name, so a second copy would be left without kernels.
void require_only_copy(const std::filesystem::path& file) {
  static const std::filesystem::path kFirst = file;
  if (file != kFirst)
    throw engine_error("a process can load one build of ExecuTorch, and has {}", kFirst.string());
}

}  // namespace

Api load_api(const std::string& file) {
  const Plugin& plugin = require_plugin("executorch");
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  if (const std::string found = version_in(folder); found != plugin.version) {
    throw engine_error("this nnlap runs only ExecuTorch {}, and {}", plugin.version,
                       found.empty() ? fmt::format("no pkgconfig/executorch.pc beside {} tells its "
                                                   "version",
                                                   file)
                                     : fmt::format("{} is version {}", file, found))
        .with_hint(fmt::format("`pip install --no-deps executorch=={}` gets it", plugin.version));
  }
  require_only_copy(std::filesystem::weakly_canonical(file));
  const SharedLibrary runtime(std::filesystem::absolute(file));
  // They register themselves.
  for (const char* part :
       {"threadpool", "kernels_optimized", "kernels_quantized", "backend_xnnpack"})
    const SharedLibrary loaded(folder / fmt::format("libexecutorch_{}.so", part));
  return {std::string(plugin.version), load_plugin(plugin)};
}

void check(const char* error, const char* action) {
  if (error == nullptr) return;
  const std::string_view name = split(error, ':').back();  // It comes as "Error::NAME".
  throw engine_error("ExecuTorch could not {} ({})", action, name)
      .with_hint(name == "OperatorMissing" ? "nnlap has only the wheel's ATen and quantised "
                                             "kernels; export the model without that operator"
                                           : "");
}

}  // namespace nnlap::executorch
