#include "device/engine/litert/loaded_model.h"

#include "core/base/error.h"
#include "device/engine/litert/delegation.h"
#include "device/engine/litert/environment.h"
#include "device/engine/litert/options.h"
#include "device/engine/port_order.h"

namespace nnlap::litert {
namespace {

std::vector<std::size_t> slots_of(Signature* signature, std::span<const TensorSpec> ports,
                                  Status (*name_of)(Signature*, std::size_t, const char**)) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const char* name = nullptr;
    check(name_of(signature, i, &name), "name a tensor");
    names.emplace_back(name);
  }
  return match_ports(ports, names);
}

}  // namespace

Handle<Model> load_model(const Api& api, Environment* environment, const std::string& path,
                         std::span<const std::byte> memory) {
  return Handle<Model>::make(api.LiteRtDestroyModel, [&](auto out) {
    check(memory.empty()
              ? api.LiteRtCreateModelFromFile(environment, path.c_str(), out)
              : api.LiteRtCreateModelFromBuffer(environment, memory.data(), memory.size(), out),
          "load the model");
  });
}

std::size_t count_signatures(const Api& api, Model* model) {
  std::size_t count = 0;
  check(api.LiteRtGetNumModelSignatures(model, &count), "list the signatures");
  return count;
}

FoundSignature find_signature(const Api& api, Model* model, const std::string& name,
                              std::span<const TensorSpec> inputs,
                              std::span<const TensorSpec> outputs) {
  const std::size_t count = count_signatures(api, model);
  for (std::size_t index = 0; index < count; ++index) {
    Signature* signature = nullptr;
    const char* key = nullptr;
    check(api.LiteRtGetModelSignature(model, index, &signature), "find a signature");
    check(api.LiteRtGetSignatureKey(signature, &key), "name a signature");
    if (!name.empty() && name != key) continue;
    return {signature, index, slots_of(signature, inputs, api.LiteRtGetSignatureInputName),
            slots_of(signature, outputs, api.LiteRtGetSignatureOutputName)};
  }
  throw engine_error("LiteRT does not see signature '{}'", name);
}

EffectiveSettings read_settings(const Api& api, CompiledModel* compiled,
                                const BackendSpec& backend) {
  EffectiveSettings settings{.native = native_options(backend)};
  settings.threads = backend.variant == "reference" ? 1 : backend.thread_count();
  settings.float_type = float_type_of(api, backend);
  settings.emulates_integers = backend.variant == "gpu";
  if (hardware_of(backend) != kCpuAccelerator) return settings;
  const auto delegation = read_delegation(api.library, compiled, kCpuAccelerator);
  if (backend.variant == "xnnpack") {
    settings.delegation = delegation;
    if (delegation) settings.delegation->delegate = backend.variant;
  } else if (delegation && delegation->delegated != 0) {
    throw engine_error("this build of LiteRT ignored the choice of kernels and used XNNPACK");
  }
  return settings;
}

}  // namespace nnlap::litert
