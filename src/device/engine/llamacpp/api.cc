#include "device/engine/llamacpp/api.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/environment.h"
#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "device/engine/llamacpp/log.h"

namespace nnlap::llamacpp {
namespace {

namespace fs = std::filesystem;

// The libraries beside libllama that it needs, in an order in which they can load. Each may stand
// under several names. The variants of the CPU's backend are left to ggml.
std::vector<fs::path> neighbours_in(const fs::path& folder) {
  std::vector<fs::path> neighbours;
  std::set<std::string> stems;
  for (const char* const pattern : {"libc++_shared.so", "libomp.so", "libggml-base.so*",
                                    "libggml-cpu.so*", "libggml-*.so*", "libggml.so*"}) {
    std::vector<fs::path> matches = find_matches(folder, pattern);
    std::ranges::sort(matches);
    for (const fs::path& match : matches) {
      const std::string name = match.filename();
      if (!name.starts_with("libggml-cpu-") && stems.insert(name.substr(0, name.find('.'))).second)
        neighbours.push_back(match);
    }
  }
  return neighbours;
}

// A build that was moved, as to a device, cannot find its own libraries unless they are loaded.
SharedLibrary load_with_neighbours(const fs::path& file) {
  std::optional<Error> cause;
  for (const fs::path& neighbour : neighbours_in(file.parent_path())) {
    try {
      std::ignore = SharedLibrary(neighbour);
    } catch (const Error& error) {
      if (!cause) cause = error;
    }
  }
  try {
    return SharedLibrary(file);
  } catch (const Error& error) {
    throw(cause && contains(error.message(), "libggml") ? *cause : error)
        .with_hint(
            "name a build for this system with lib=PATH; a device is sent only libllama and ggml's "
            "libraries");
  }
}

// Builds before 0.7 tell their number only in names of files.
std::string version_of(const SharedLibrary& library) {
  if (const auto told = library.find<const char*()>("llama_version")) return told();
  std::error_code absent;
  const fs::path file = fs::canonical(library.path(), absent);
  const auto records =
      find_matches(file.parent_path().parent_path(), "conda-meta/llama.cpp-[0-9]*.json");
  if (!records.empty()) return fmt::format("b{}", split(records.front().stem().string(), '-')[1]);
  // The number is a count of commits, which is too low in a shallow clone or in someone's recipe.
  constexpr int kFirstNumberedFile = 7000;
  const std::string name = file.filename();
  if (name.starts_with("libllama.so.0.0.") &&
      parse_integer(split(name, '.').back()) >= kFirstNumberedFile)
    return fmt::format("b{}", split(name, '.').back());
  const auto of_ggml = library.find<const char*()>("ggml_version");
  return of_ggml != nullptr ? fmt::format("with ggml {}", of_ggml()) : "unknown";
}

// ggml's own search would also load libraries from the current folder, which may be anyone's.
void load_backends(const Api& api) {
  const auto has_cpu = [&] { return api.ggml_backend_dev_by_type(DeviceKind::kCpu) != nullptr; };
  Dl_info ggml{};
  dladdr(reinterpret_cast<void*>(api.ggml_backend_load_all_from_path), &ggml);
  const fs::path home = fs::absolute(ggml.dli_fname).parent_path();
  std::vector<fs::path> folders = find_matches(home, "ggml/backends*");
  folders.insert(folders.begin(), home);
  folders.insert(folders.end(), {home.parent_path() / "bin", home.parent_path() / "libexec"});
  for (const fs::path& folder : folders) {
    if (!has_cpu() && !find_matches(folder, "libggml-cpu*.so").empty())
      api.ggml_backend_load_all_from_path(folder.c_str());
  }
  if (!has_cpu() && std::getenv("GGML_BACKEND_PATH") != nullptr)
    api.ggml_backend_load_all_from_path(home.c_str());
  if (has_cpu()) return;
  throw failure_to("load a backend for this CPU")
      .with_hint(fmt::format("put its libggml-cpu*.so into {}, or name one in GGML_BACKEND_PATH",
                             home.string()));
}

}  // namespace

void* Api::address_in_cpu_backend(const char* name) const {
  void* const address = ggml_backend_reg_get_proc_address(cpu_backend(), name);
  if (address == nullptr) throw engine_error("llama.cpp's backend for the CPU has no {}", name);
  return address;
}

Api load_api(const std::string& file, bool wants_gpu) {
  const SharedLibrary library = load_with_neighbours(file);
  const std::string version = version_of(library);
  Api api{library, version, recognise_layout(library, version)};
  api.llama_log_set(write_to_log, nullptr);

  // Starting a GPU's driver would add to the CPU's memory and load time.
  ScopedVariables::Values variables;
  if (!wants_gpu) variables["GGML_DISABLE_VULKAN"] = "1";
  const ScopedVariables scope(variables);
  load_backends(api);
  api.llama_backend_init();
  return api;
}

}  // namespace nnlap::llamacpp
