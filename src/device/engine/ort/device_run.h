#pragma once

#include <memory>
#include <span>

#include "device/engine/ort/api.h"
#include "device/engine/session.h"

namespace nnlap::ort {

// The arguments of a call of Run, in ordinary memory.
struct RunArguments {
  std::span<const char* const> input_names;
  std::span<Value* const> inputs;
  std::span<const char* const> output_names;
  std::span<Value* const> outputs;
};

// Repeats a run on copies of its tensors in the provider's own memory. The arguments must have been
// through a run, and outlive the result. Null unless the provider takes inputs and gives outputs in
// its own memory.
std::unique_ptr<Legs> make_device_run(const Api& api, const ProviderApi& calls,
                                      Environment* environment, InferenceSession* session,
                                      const RunArguments& arguments);

}  // namespace nnlap::ort
