#include "study/trial.h"

#include <map>

namespace nnlap {
namespace {

Tensors hold(const protocol::Outputs& outputs) {
  Tensors held;
  for (const TensorLocation& location : outputs.tensors) held.emplace_back(location);
  return held;
}

}  // namespace

SharedInputs::SharedInputs(const InputSet& inputs)
    : message_{.feeds = inputs.feeds, .steps = inputs.steps} {
  std::map<std::pair<std::size_t, const std::byte*>, TensorLocation>
      shared;  // By input and address.
  for (const Tensors& sample : inputs.samples) {
    protocol::Sample& locations = message_.samples.emplace_back();
    for (const HeldTensor& tensor : sample) {
      const auto [entry, added] = shared.try_emplace({locations.size(), tensor->bytes.data()});
      if (added || tensor->bytes.empty()) {
        entry->second = tensor.share(spill_);
        bytes_ += std::ssize(tensor->bytes);
      }
      locations.push_back(entry->second);
    }
  }
}

Trial::Trial(Worker worker, const protocol::Open& plan, const SharedInputs& inputs)
    : worker_(std::move(worker)),
      opened_(worker_.ask(plan)),
      inputs_taken_(worker_.ask(inputs.message())) {}

Tensors Trial::outputs_after(const protocol::RunBlock& block) {
  run(block);
  return outputs();
}

Tensors Trial::outputs() { return hold(worker_.ask(protocol::FetchOutputs{})); }

Tensors Trial::outputs_for(const Tensors& inputs) {
  MemoryFile spill("nnlap-inputs");
  protocol::RunOnce request;
  for (const HeldTensor& tensor : inputs) request.inputs.push_back(tensor.share(spill));
  return hold(worker_.ask(std::move(request)));
}

}  // namespace nnlap
