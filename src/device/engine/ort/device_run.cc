#include "device/engine/ort/device_run.h"

#include <vector>

namespace nnlap::ort {
namespace {

class DeviceRun final : public Legs {
 public:
  DeviceRun(const Api& api, const ProviderApi& calls, Environment* environment,
            InferenceSession* session, const RunArguments& arguments)
      : api_(&api),
        calls_(&calls),
        environment_(environment),
        session_(session),
        arguments_(arguments),
        inputs_(mirror(arguments.inputs, calls.SessionGetMemoryInfoForInputs)),
        outputs_(mirror(arguments.outputs, calls.SessionGetMemoryInfoForOutputs)) {}

  bool has_device_memory() const { return !inputs_.device.empty() && !outputs_.device.empty(); }

  void upload() override { copy(inputs_.host, inputs_.device); }

  void compute() override {
    api_->check(api_->Run(session_, nullptr, arguments_.input_names.data(), inputs_.passed.data(),
                          inputs_.passed.size(), arguments_.output_names.data(),
                          outputs_.passed.size(), outputs_.passed.data()));
  }

  void download() override { copy(outputs_.device, outputs_.host); }

 private:
  struct Side {
    std::vector<Value*> passed;
    // `host` and `device` pair the tensors that have a copy on the device.
    std::vector<Value*> host;
    std::vector<Value*> device;
  };

  Side mirror(std::span<Value* const> values,
              Status* (*places_of)(const InferenceSession*, const MemoryInfo**, std::size_t)) {
    const Api& api = *api_;
    std::vector<const MemoryInfo*> places(values.size());
    if (!places.empty()) api.check(places_of(session_, places.data(), places.size()));
    Side side{{values.begin(), values.end()}};
    for (std::size_t i = 0; i < values.size(); ++i) {
      int device_kind = 0;
      if (places[i] != nullptr) calls_->MemoryInfoGetDeviceType(places[i], &device_kind);
      if (device_kind == 0) continue;
      const auto [code, shape] = type_and_shape(api, values[i]);
      const auto& allocator = allocators_.emplace_back(
          api.make(calls_->ReleaseAllocator, calls_->CreateAllocator, session_, places[i]));
      side.passed[i] =
          owned_
              .emplace_back(api.make(api.ReleaseValue, api.CreateTensorAsOrtValue, allocator.get(),
                                     shape.data(), shape.size(), code))
              .get();
      side.host.push_back(values[i]);
      side.device.push_back(side.passed[i]);
    }
    return side;
  }

  void copy(const std::vector<Value*>& from, const std::vector<Value*>& to) const {
    if (!from.empty())
      api_->check(calls_->CopyTensors(environment_, from.data(), to.data(), nullptr, from.size()));
  }

  const Api* api_;
  const ProviderApi* calls_;
  Environment* environment_;
  InferenceSession* session_;
  RunArguments arguments_;
  std::vector<Handle<Allocator>> allocators_;
  std::vector<Handle<Value>> owned_;
  Side inputs_;
  Side outputs_;
};

}  // namespace

std::unique_ptr<Legs> make_device_run(const Api& api, const ProviderApi& calls,
                                      Environment* environment, InferenceSession* session,
                                      const RunArguments& arguments) {
  auto run = std::make_unique<DeviceRun>(api, calls, environment, session, arguments);
  if (!run->has_device_memory()) return nullptr;
  run->upload();
  run->compute();
  return run;
}

}  // namespace nnlap::ort
