#include "device/engine/table.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "device/engine/iree/engine.h"
#include "device/engine/litert/engine.h"
#include "device/engine/onert/engine.h"
#include "device/engine/openvino/engine.h"
#include "device/engine/ort/engine.h"

namespace nnlap {
namespace {

struct Row {
  EngineFacts facts;

  std::unique_ptr<Engine> (*open)(const BackendSpec&, const std::string& file);
  std::string_view package;  // Where an engine that has no library is found.

  std::string_view installed_file() const {
    return facts.files.empty() ? package : facts.files.front();
  }
};

std::vector<Row> rows() {
  return {
      {{.name = "litert",
        .variants = {"xnnpack", "builtin", "reference"},
        .accelerators = {"gpu", "npu"},
        .formats = {"tflite"},
        .home_formats = {"tflite"},
        .plainest = "litert:builtin",
        .how_to_get = "pip install ai-edge-litert",
        .single_threaded = {"reference"},
        .files = {"ai_edge_litert/libLiteRt.so", "ai_edge_litert-*.dist-info/METADATA"},
        .accelerator_files = {"ai_edge_litert/libLiteRt?*.so"}},
       litert::open},
      {{.name = "ort",
        .variants = {"cpu"},
        .accelerators = {"webgpu"},
        .has_more_variants = true,
        .formats = {"onnx"},
        .home_formats = {"onnx"},
        .plainest = "ort:cpu,set.optimization=none",
        .how_to_get = "pip install onnxruntime",
        .files = {"onnxruntime/capi/libonnxruntime.so*",
                  "onnxruntime/capi/libonnxruntime_providers_shared.so"},
        .accelerator_files = {"onnxruntime/capi/libonnxruntime_providers_*.so",
                              "onnxruntime_*/*.so*"}},
       ort::open},
      {{.name = "openvino",
        .variants = {"cpu"},
        .has_more_variants = true,
        .formats = {"tflite", "onnx"},
        .plainest = "openvino:cpu",
        .how_to_get = "pip install openvino",
        .files = {"openvino/libs/libopenvino_c.so*", "openvino/libs/libopenvino.so*",
                  "openvino/libs/*_cpu_plugin.so", "openvino/libs/*_onnx_frontend.so*",
                  "openvino/libs/*_lite_frontend.so*", "openvino/libs/libtbb*",
                  "openvino/libs/libhwloc*"},
        .accelerator_files = {"openvino/libs/*_plugin.so", "openvino/libs/cache.json"}},
       openvino::open},
      {{.name = "onert",
        .variants = {"cpu", "ruy", "acl_cl", "acl_neon"},
        .formats = {"tflite", "circle", "nnpackage"},
        .home_formats = {"circle", "nnpackage"},
        .plainest = "onert:cpu",
        .how_to_get = "pip install onert",
        .files = {"onert/native/libonert.so", "onert/native/nnfw"}},
       onert::open},
      {{.name = "iree",
        .variants = {"local-sync", "local-task"},
        .accelerators = {"vulkan", "cuda"},
        .formats = {"vmfb"},
        .home_formats = {"vmfb"},
        .plainest = "iree:local-sync",
        .how_to_get = "pip install iree-base-runtime",
        .single_threaded = {"local-sync"}},
       iree::open,
       "iree/runtime"},
  };
}

}  // namespace

std::vector<EngineFacts> describe_engines() {
  std::vector<EngineFacts> engines;
  for (Row& row : rows()) {
    row.facts.installed = find_in_packages(row.installed_file()).has_value();
    engines.push_back(std::move(row.facts));
  }
  return engines;
}

std::unique_ptr<Engine> open_engine(const BackendSpec& spec) {
  const std::vector<Row> table = rows();
  const auto row = std::ranges::find(table, spec.engine, [](const Row& r) { return r.facts.name; });
  if (row == table.end()) throw usage_error("there is no engine named '{}'", spec.engine);
  if (!spec.library.empty()) return row->open(spec, spec.library);

  const auto file = find_in_packages(row->installed_file());
  if (!file) {
    throw engine_error("the engine is not installed")
        .with_hint(fmt::format("`{}` in nnlap's environment, or name a build with lib=PATH",
                               row->facts.how_to_get));
  }
  return row->open(spec, *file);
}

}  // namespace nnlap
