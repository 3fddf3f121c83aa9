#pragma once

#include <span>
#include <vector>

#include "device/engine/litert/buffer.h"
#include "device/engine/session.h"

namespace nnlap::litert {

// An accelerator's own tensors, each standing for one of our buffers. A port that LiteRT wants in
// ordinary memory keeps our buffer.
class DeviceBuffers final : public Legs {
 public:
  // The buffers are in LiteRT's order, and must outlive this object.
  DeviceBuffers(const Api& api, Environment* environment, CompiledModel* compiled,
                std::size_t signature, std::span<const Buffer* const> inputs,
                std::span<const Buffer* const> outputs);

  Status run();

  // False if LiteRT makes some of the transfers itself, within the run.
  bool has_legs() const { return !inputs_.mirrors.empty() && !outputs_.mirrors.empty(); }

  void upload() override;
  void compute() override { check(invoke(), "run the model"); }
  void download() override;

 private:
  struct Mirror {
    Handle<TensorBuffer> device;
    std::span<std::byte> host;
  };
  struct Side {
    std::vector<TensorBuffer*> arguments;
    std::vector<Mirror> mirrors;
  };

  Side mirror(Environment* environment, std::span<const Buffer* const> buffers,
              Status (*requirements_of)(CompiledModel*, std::size_t, std::size_t, Requirements**));
  Status invoke();

  const Api* api_;
  CompiledModel* compiled_;
  std::size_t signature_;
  Side inputs_;
  Side outputs_;
};

}  // namespace nnlap::litert
