#include "device/engine/ort/operator_libraries.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "device/engine/python.h"

namespace nnlap::ort {
namespace {

bool lacks_python(const Error& error) {
  return contains(error.message(), "undefined symbol: Py") ||
         contains(error.message(), "undefined symbol: _Py");
}

// The library of onnxruntime-extensions is also a Python module. It needs Python's symbols to load,
// though no interpreter is started.
SharedLibrary load_with_python(const std::string& path) {
  const auto interpreter = python_for(path);
  if (!interpreter) {
    throw engine_error("{} is a Python module, and there is no Python here", path)
        .with_hint("name a build of it for C programs");
  }
  PythonInstall::of(*interpreter).load(std::filesystem::path(path).filename());
  return SharedLibrary(path);
}

SharedLibrary load_operators(const std::string& name) {
  // A bare name that is no file here is left to the loader's path.
  std::error_code absent;
  const bool is_file = std::filesystem::is_regular_file(name, absent);
  const std::string path = is_file ? std::filesystem::absolute(name).string() : name;
  try {
    return SharedLibrary(path);
  } catch (const Error& error) {
    if (lacks_python(error)) return load_with_python(path);
    if (is_file) throw;
    throw usage_error("ops={}: {}", name, error.message())
        .with_hint("name the library's file; for several, give ops= once for each");
  }
}

}  // namespace

OperatorLibraries::OperatorLibraries(std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    const SharedLibrary& library = libraries_.emplace_back(load_operators(path));
    if (library.find<void()>("RegisterCustomOps") != nullptr) continue;
    throw usage_error("ops={}: it does not export RegisterCustomOps", path)
        .with_hint("name a library of ONNX Runtime's custom operators");
  }
}

void OperatorLibraries::add_to(const Api& api, SessionOptions* options) const {
  for (const SharedLibrary& library : libraries_) {
    void* handle = nullptr;
    in_context("ops=" + library.path(), [&] {
      api.check(api.RegisterCustomOpsLibrary(options, library.path().c_str(), &handle));
    });
  }
}

}  // namespace nnlap::ort
