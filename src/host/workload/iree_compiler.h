#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/model/model.h"
#include "core/plan/engine_facts.h"
#include "core/system/device_info.h"

namespace nnlap {

struct CompileTarget {
  DeviceInfo device;
  BackendSpec backend;             // Its set.iree-* settings are the compiler's flags.
  std::function<void()> on_start;  // Called if there is work to do.
  std::function<std::string(const BackendSpec&)> gpu_architecture;
};

struct Compilation {
  std::filesystem::path module;  // In the cache.
  Nanoseconds time = 0;          // Of compiling, or of finding the module if it was cached.
  bool cached = false;
  std::string compiler_version;
};

// Whether the engine runs what `compile_mlir` and `compile_model` make.
bool runs_compiled_modules(const EngineFacts& engine);

// These compile for the target device's CPU or GPU, with IREE's tools from nnlap's Python
// environment. Modules are cached by the source's content, the flags, the tools' versions and the
// CPU.
Compilation compile_mlir(const std::filesystem::path& source, const CompileTarget& target);
Compilation compile_model(const Model& model, const CompileTarget& target);

// Patterns, for find_in_packages, of the files that tell which IREE and importers are installed.
inline constexpr std::array kIreeInstallation{
    "iree_base_runtime-*.dist-info/METADATA",         "iree/_runtime_libs/*.so",
    "iree_base_compiler-*.dist-info/METADATA",        "iree/compiler/_mlir_libs/*Compiler.so",
    "tosa_converter_for_tflite-*.dist-info/METADATA", "onnx-*.dist-info/METADATA"};

}  // namespace nnlap
