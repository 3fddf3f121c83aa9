#include "device/engine/litert/device_buffers.h"

#include <cstring>

#include "core/base/error.h"

namespace nnlap::litert {
namespace {

constexpr int kHostMemory = 1;
constexpr int kLockToRead = 0;
constexpr int kLockToWrite = 1;

}  // namespace

DeviceBuffers::DeviceBuffers(const Api& api, Environment* environment, CompiledModel* compiled,
                             std::size_t signature, std::span<const Buffer* const> inputs,
                             std::span<const Buffer* const> outputs)
    : api_(&api),
      compiled_(compiled),
      signature_(signature),
      inputs_(mirror(environment, inputs, api.LiteRtGetCompiledModelInputBufferRequirements)),
      outputs_(mirror(environment, outputs, api.LiteRtGetCompiledModelOutputBufferRequirements)) {}

Status DeviceBuffers::run() {
  upload();
  const Status status = invoke();
  if (status == 0) download();
  return status;
}

void DeviceBuffers::upload() {
  for (const auto& [device, host] : inputs_.mirrors) {
    void* memory = nullptr;
    check(api_->LiteRtLockTensorBuffer(device.get(), &memory, kLockToWrite), "upload an input");
    std::memcpy(memory, host.data(), host.size());
    check(api_->LiteRtUnlockTensorBuffer(device.get()), "upload an input");
  }
}

void DeviceBuffers::download() {
  for (const auto& [device, host] : outputs_.mirrors) {
    void* memory = nullptr;
    check(api_->LiteRtLockTensorBuffer(device.get(), &memory, kLockToRead), "download an output");
    std::memcpy(host.data(), memory, host.size());
    check(api_->LiteRtUnlockTensorBuffer(device.get()), "download an output");
  }
}

DeviceBuffers::Side DeviceBuffers::mirror(Environment* environment,
                                          std::span<const Buffer* const> buffers,
                                          Status (*requirements_of)(CompiledModel*, std::size_t,
                                                                    std::size_t, Requirements**)) {
  const Api& api = *api_;
  Side side;
  for (const Buffer* buffer : buffers) {
    Requirements* requirements = nullptr;
    int kind = 0;
    check(requirements_of(compiled_, signature_, side.arguments.size(), &requirements),
          "say where it wants a tensor");
    check(api.LiteRtGetTensorBufferRequirementsSupportedTensorBufferType(requirements, 0, &kind),
          "say where it wants a tensor");
    if (kind == kHostMemory) {
      side.arguments.push_back(buffer->get());
      continue;
    }
    auto device = Handle<TensorBuffer>::make(api.LiteRtDestroyTensorBuffer, [&](auto out) {
      check(api.LiteRtCreateManagedTensorBufferFromRequirements(environment, &buffer->type(),
                                                                requirements, out),
            "make a tensor on the accelerator");
    });
    std::size_t size = 0;
    check(api.LiteRtGetTensorBufferPackedSize(device.get(), &size), "tell a tensor's size");
    if (size > buffer->bytes().size())
      throw engine_error("a tensor is larger on the accelerator than in the model");
    side.arguments.push_back(device.get());
    side.mirrors.push_back({std::move(device), buffer->bytes().first(size)});
  }
  return side;
}

Status DeviceBuffers::invoke() {
  return api_->LiteRtRunCompiledModel(compiled_, signature_, inputs_.arguments.size(),
                                      inputs_.arguments.data(), outputs_.arguments.size(),
                                      outputs_.arguments.data());
}

}  // namespace nnlap::litert
