#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/backend_spec.h"
#include "core/plan/engine_facts.h"
#include "device/engine/ort/api.h"
#include "device/engine/ort/provider_options.h"

namespace nnlap::ort {

// The variants that this build and the installed plug-ins offer for running models.
std::vector<std::string> offered_providers(const SharedLibrary& library);

// An execution provider other than the CPU's, built in or from a plug-in library.
class Provider {
 public:
  // Throws if there is none of the variant's name.
  Provider(const SharedLibrary& library, const Api& api, Environment* environment,
           BackendSpec spec);

  const ProviderApi& calls() const { return calls_; }

  // Hold the lock to make, run or end a session: WebGPU's sessions share one unguarded context.
  std::unique_lock<std::mutex> take_turn() const;

  const Options& options() const { return options_; }
  void add_to(SessionOptions* session_options) const;

  // Whether the environment can copy tensors to its device, which takes a plug-in.
  bool has_device() const { return device_ != nullptr; }

  // Nothing for a provider that computes on the CPU.
  std::optional<Adapter> adapter() const;
  Delegation delegation(const InferenceSession* session) const;

 private:
  bool find_device();
  void register_plugin(const std::string& plugin);

  const SharedLibrary* library_;
  const Api* api_;
  ProviderApi calls_;
  Environment* environment_;
  BackendSpec spec_;
  Options options_;
  std::string name_;                        // As in "WebGpuExecutionProvider".
  const ProviderDevice* device_ = nullptr;  // Older providers have none.
};

}  // namespace nnlap::ort
