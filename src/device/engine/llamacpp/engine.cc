#include "device/engine/llamacpp/engine.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/llamacpp/decoder.h"

namespace nnlap::llamacpp {
namespace {

std::optional<Adapter> find_gpu(const Api& api) {
  for (const DeviceKind kind : {DeviceKind::kGpu, DeviceKind::kIntegratedGpu}) {
    GgmlDevice* const device = api.ggml_backend_dev_by_type(kind);
    if (device == nullptr) continue;
    const std::string name = api.ggml_backend_dev_description(device);
    return Adapter{name, contains(name, "llvmpipe") || contains(name, "SwiftShader")};
  }
  return std::nullopt;
}

class LlamaEngine final : public Engine {
 public:
  LlamaEngine(const BackendSpec& spec, const std::string& file)
      : options_(options_of(spec)), api_(load_api(file, options_.n_gpu_layers != 0)) {
    if (options_.n_gpu_layers != 0) gpu_ = find_gpu(api_);
    if (gpu_) return;
    if (spec.variant == "gpu") {
      throw engine_error("this llama.cpp finds no GPU")
          .with_hint("it needs a build with a backend for the GPU, and that GPU's driver");
    }
    options_.n_gpu_layers =
        0;  // llama-bench too takes the number for the most that it may offload.
  }

  EngineIdentity identity() const override { return {api_.version, api_.library.path(), gpu_}; }

  std::unique_ptr<Session> load(const Segment& /*segment*/) override {
    throw usage_error("llama.cpp takes tokens, and no tensors").with_hint("use `nnlap generate`");
  }

  std::unique_ptr<Decoder> load_decoder(const Segment& segment, const Model& /*model*/) override {
    return make_decoder(api_, options_, segment.path);
  }

 private:
  Options options_;  // A wrong setting is refused before anything is loaded.
  Api api_;
  std::optional<Adapter> gpu_;
};

}  // namespace

std::unique_ptr<Engine> open(const BackendSpec& spec, const std::string& file) {
  return std::make_unique<LlamaEngine>(spec, file);
}

}  // namespace nnlap::llamacpp
