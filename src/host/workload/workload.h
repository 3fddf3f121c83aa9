#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/folders.h"
#include "core/model/model.h"
#include "host/workload/iree_compiler.h"
#include "host/workload/manifest.h"

namespace nnlap {

// One entry point of one model file.
struct Part {
  Model model;
  Signature signature;
};

// What the user named, opened: one model, or the connected models of a package.
struct Workload {
  std::string path;
  std::string format;  // A ModelFormat's name, "mlir" or "nnpackage".
  std::vector<Part> parts;
  Wiring wiring;  // Over the parts. Every input is given or connected once, with no cycle.
  std::optional<Manifest> package;
  std::optional<Compilation> compilation;  // For .mlir.

  // What in it LiteRT's CompiledModel refuses, as far as its graph or a trial has told; or empty.
  std::string compiled_model_refusal;

  // By engine: those that the user named, for the backends that nnlap itself chooses.
  std::map<std::string, std::vector<std::string>> operator_libraries;

  // For unpacked and rewritten files.
  std::shared_ptr<TemporaryFolder> scratch = std::make_shared<TemporaryFolder>();

  std::vector<TensorSpec> inputs() const;
  std::vector<TensorSpec> outputs() const;
  std::string hash() const;
  std::int64_t bytes() const;  // Of the files that an engine loads.
};

// Lets these inputs of its one model take any shape. Nothing is then known of any inner tensor's.
Workload with_free_inputs(Workload workload, std::span<const std::size_t> inputs);

// Opens a model file, or an nnpackage as a folder or a zip. Only MLIR needs `target`: it is opened
// by compiling it. An empty `signature` stands for the first. Errors name the path.
Workload open_workload(const std::string& path, const std::string& signature,
                       const CompileTarget& target);

// Nothing if it is MLIR, or cannot be opened.
std::optional<Workload> peek_at_workload(const std::string& path, const std::string& signature);

// The files in which a model keeps its weights. None if it cannot be read.
std::vector<std::filesystem::path> weight_files_of(const std::filesystem::path& model);

}  // namespace nnlap
