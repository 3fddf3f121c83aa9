#include "host/variants/tools.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

struct ToolPackage {
  ModelFormat format;
  std::string_view distribution;
  std::string_view file;
};

constexpr auto kToolPackages = std::to_array<ToolPackage>({
    {ModelFormat::kOnnx, "onnxruntime", "onnxruntime/quantization"},
    {ModelFormat::kOnnx, "onnx", "onnx/checker.py"},
    {ModelFormat::kOnnx, "onnx_ir", "onnx_ir/__init__.py"},
    {ModelFormat::kTflite, "ai_edge_litert", "ai_edge_litert/tools"},
    {ModelFormat::kTflite, "ai_edge_quantizer", "ai_edge_quantizer/quantizer.py"},
    {ModelFormat::kTflite, "absl_py", "absl/logging"},
    {ModelFormat::kTflite, "immutabledict", "immutabledict/__init__.py"},
    {ModelFormat::kTflite, "ml_dtypes", "ml_dtypes/__init__.py"},
    {ModelFormat::kTflite, "scipy", "scipy/linalg"},
});

// It names the packages and not `nnlap[tune]`, which pip would look for in a registry.
std::string install_command(ModelFormat format) {
  std::string command = "pip install " NNLAP_TUNE_PINS;
  if (format == ModelFormat::kTflite) command += " && pip install --no-deps " NNLAP_QUANTIZER_PIN;
  return command;
}

}  // namespace

VariantTools find_variant_tools(ModelFormat format) {
  VariantTools tools;
  std::vector<std::string> missing;
  for (const ToolPackage& package : kToolPackages) {
    if (package.format != format) continue;
    const auto file = find_in_packages(package.file);
    if (!file) {
      std::ranges::replace(missing.emplace_back(package.distribution), '_', '-');
      continue;
    }
    tools.versions += distribution_version(*file, package.distribution).value_or("unknown") + " ";
    const std::string folder = file->parent_path().parent_path();
    if (std::ranges::count(tools.folders, folder) == 0) tools.folders.push_back(folder);
  }
  if (!missing.empty()) {
    throw engine_error("making variants of {} models needs packages that are not installed: {}",
                       traits_of(format).extension, join(missing, ", "))
        .with_hint(fmt::format("run `{}` in nnlap's environment", install_command(format)));
  }
  const auto python = python_for(tools.folders.front());
  if (!python) {
    throw engine_error("there is no Python to make variants with")
        .with_hint("put the one that nnlap was installed with on the PATH");
  }
  tools.python = *python;
  return tools;
}

}  // namespace nnlap
