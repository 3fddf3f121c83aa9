#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/handle.h"
#include "core/plan/engine_facts.h"
#include "core/tensor/tensor_spec.h"
#include "device/engine/litert/api.h"

// What sessions and decoders both ask of a model in LiteRT.
namespace nnlap::litert {

// From `memory`, which must outlive the model, unless that is empty.
Handle<Model> load_model(const Api& api, Environment* environment, const std::string& path,
                         std::span<const std::byte> memory = {});

std::size_t count_signatures(const Api& api, Model* model);

struct FoundSignature {
  Signature* handle = nullptr;
  std::size_t index = 0;
  // LiteRT's position for each of our ports.
  std::vector<std::size_t> input_slots;
  std::vector<std::size_t> output_slots;
};

// The first if `name` is empty.
FoundSignature find_signature(const Api& api, Model* model, const std::string& name,
                              std::span<const TensorSpec> inputs,
                              std::span<const TensorSpec> outputs);

// Without an accelerator's delegation. Throws if the CPU's kernels are not those asked for.
EffectiveSettings read_settings(const Api& api, CompiledModel* compiled,
                                const BackendSpec& backend);

}  // namespace nnlap::litert
