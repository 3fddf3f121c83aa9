#include "host/workload/iree_compiler.h"

#include <algorithm>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/hash.h"
#include "core/base/packages.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "host/workload/importable.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

// IREE's importer does not know the operators of older sets.
constexpr std::int64_t kLeastOpset = 17;

struct Tool {
  fs::path file;
  std::string version;
};

Tool require_tool(std::string_view file, std::string distribution) {
  const auto found = find_in_packages(file);
  if (!found) {
    std::ranges::replace(distribution, '_', '-');
    throw engine_error("compiling this for IREE needs {}, which is not installed", distribution)
        .with_hint(
            fmt::format("`pip install {}` in nnlap's environment, or name a .vmfb", distribution));
  }
  return {*found, distribution_version(*found, distribution).value_or("unknown")};
}

Command run_module(const Tool& tool, std::string module) {
  const auto python = python_for(tool.file);
  if (!python) throw engine_error("there is no Python to run {} with", module);
  return {*python, "-I", "-m", std::move(module)};
}

bool is_this_machines_cpu(const DeviceInfo& device) {
  if (device.name == "local") return true;
  const DeviceInfo own = describe_device({});
  return device.architecture == own.architecture && device.cpu_features == own.cpu_features;
}

// LLVM's names for those of the kernel's features that matter to IREE's kernels.
std::string llvm_features(const DeviceInfo& device) {
  constexpr auto kFeatures = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"asimddp", "+dotprod"},
       {"asimdhp", "+fullfp16"},
       {"i8mm", "+i8mm"},
       {"bf16", "+bf16"},
       {"avx2", "+avx2"},
       {"fma", "+fma"},
       {"f16c", "+f16c"},
       {"avx512f", "+avx512f"},
       {"avx512bw", "+avx512bw"},
       {"avx512cd", "+avx512cd"},
       {"avx512dq", "+avx512dq"},
       {"avx512vl", "+avx512vl"},
       {"avx512_vnni", "+avx512vnni"}});
  std::vector<std::string> features;
  for (const auto& [kernels, llvms] : kFeatures) {
    if (std::ranges::count(tokens(device.cpu_features), kernels) != 0) features.emplace_back(llvms);
  }
  return join(features, ",");
}

using Flags = std::map<std::string, std::string>;

Flags cpu_flags(const DeviceInfo& device) {
  Flags flags{{"iree-hal-target-device", "local"},
              {"iree-hal-local-target-device-backends", "llvm-cpu"},
              {"iree-llvmcpu-target-cpu", "host"},
              {"iree-opt-level", "O2"},
              {"iree-opt-data-tiling", "true"}};
  if (!is_this_machines_cpu(device)) {
    flags["iree-llvmcpu-target-cpu"] = "generic";
    flags["iree-llvmcpu-target-cpu-features"] = llvm_features(device);
    flags["iree-llvmcpu-target-triple"] =
        device.architecture + (device.android.empty() ? "-linux-gnu" : "-linux-android");
  }
  return flags;
}

// The newest that IREE knows, and that the GPU can run.
std::string cuda_target(std::string_view architecture) {
  const auto own = parse_integer(architecture.substr(architecture.find('_') + 1)).value_or(0);
  int target = 60;
  for (const int known : {70, 75, 80, 86, 89, 120}) target = known <= own ? known : target;
  return fmt::format("sm_{}", target);
}

Command compiler_flags(const CompileTarget& target) {
  const BackendSpec& backend = target.backend;
  Flags flags{{"iree-hal-target-device", backend.variant}, {"iree-opt-level", "O2"}};
  if (backend.variant == "cuda") {
    if (!backend.settings.contains("iree-cuda-target"))
      flags["iree-cuda-target"] = cuda_target(target.gpu_architecture(backend));
  } else if (backend.variant != "vulkan") {
    flags = cpu_flags(target.device);
  }
  for (const auto& [key, value] : backend.settings) {
    if (key.starts_with("iree-")) flags[key] = value;
  }
  Command arguments;
  for (const auto& [key, value] : flags) arguments.push_back(fmt::format("--{}={}", key, value));
  return arguments;
}

// The tool's own temporary files go to `scratch`, where a kill does not leave them for ever.
void run_step(std::string_view tool, const Command& command, const fs::path& scratch,
              const fs::path& log) {
  constexpr std::size_t kShownLines = 4;
  constexpr std::size_t kShownWidth = 200;
  const CommandResult result = run_command(command, {{"TMPDIR", scratch.string()}});
  if (result.succeeded()) return;
  replace_file(log, join(command, " ") + "\n" + result.output);
  auto lines = tokens(result.output, "\n");
  // Python puts the cause last.
  if (contains(result.output, "Traceback (most recent call last)")) lines = {lines.back()};
  std::string excerpt;
  for (const std::string_view line : std::span(lines).first(std::min(lines.size(), kShownLines))) {
    excerpt += fmt::format("\n{}", line.substr(0, kShownWidth));
  }
  throw engine_error("{} {}{}", tool, result.status.describe(), excerpt)
      .with_hint(fmt::format("the whole log is in {}", log.string()));
}

struct Source {
  fs::path path;
  std::string hash;
  Command importer;  // Turns it into MLIR; empty if it is that already.
  std::string importer_version;
  const Model* model = nullptr;  // Set along with the importer.
};

Compilation compile(const Source& source, const CompileTarget& target) {
  const Nanoseconds start = now();
  const Tool compiler = require_tool("iree/compiler/_mlir_libs/iree-compile", "iree_base_compiler");
  Command command = compiler_flags(target);
  const std::string recipe =
      join(Command{source.hash, source.importer_version, compiler.version, join(command),
                   target.device.cpu, target.device.cpu_features});
  const fs::path stem = cache_folder() / content_hash(std::array{std::as_bytes(std::span(recipe))});
  const fs::path log = stem.string() + ".log";

  Compilation compilation{.module = stem.string() + ".vmfb", .compiler_version = compiler.version};
  compilation.cached = exists(compilation.module);
  if (!compilation.cached) {
    if (target.on_start) target.on_start();
    TemporaryFolder scratch;
    fs::path mlir = source.model != nullptr ? importable_file(*source.model, scratch.path())
                                            : absolute(source.path);
    if (Command importer = source.importer; !importer.empty()) {
      importer.insert(importer.end(), {mlir, "-o", scratch.path() / "model.mlir"});
      mlir = importer.back();
      run_step("the importer for IREE", importer, scratch.path(), log);
    }
    replace_file(compilation.module, [&](const fs::path& draft) {
      command.insert(command.begin(), {compiler.file, mlir, "-o", draft});
      run_step("iree-compile", command, scratch.path(), log);
    });
  }
  compilation.time = now() - start;
  return compilation;
}

}  // namespace

bool runs_compiled_modules(const EngineFacts& engine) {
  return engine.opens(name_of(ModelFormat::kVmfb));
}

Compilation compile_mlir(const fs::path& source, const CompileTarget& target) {
  const MappedFile file(source);
  if (file.bytes().empty()) throw usage_error("the file is empty");
  return compile({.path = source, .hash = content_hash(std::array{file.bytes()})}, target);
}

Compilation compile_model(const Model& model, const CompileTarget& target) {
  Source source{.path = model.file.path(), .hash = model.hash(), .model = &model};
  const FormatTraits& traits = traits_of(model.format);
  switch (traits.importer) {
    case MlirImporter::kNone:
      throw engine_error("IREE cannot compile {}", traits.description);
    case MlirImporter::kOnnx: {
      const Tool onnx = require_tool("onnx/checker.py", "onnx");
      source.importer = run_module(onnx, "iree.compiler.tools.import_onnx");
      source.importer_version = onnx.version;
      if (model.opset < kLeastOpset)
        source.importer.push_back(fmt::format("--opset-version={}", kLeastOpset));
      break;
    }
    case MlirImporter::kTosa: {
      const Tool converter =
          require_tool("tosa_converter_for_tflite/cli.py", "tosa_converter_for_tflite");
      source.importer = run_module(converter, "tosa_converter_for_tflite.cli");
      source.importer_version = converter.version;
      source.importer.emplace_back("--bytecode");
      break;
    }
  }
  return compile(source, target);
}

}  // namespace nnlap
