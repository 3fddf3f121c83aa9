#include "study/trial.h"

#include <map>

namespace nnlap {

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

Tensors Trial::outputs() {
  Tensors outputs;
  for (const TensorLocation& location : worker_.ask(protocol::FetchOutputs{}).tensors) {
    outputs.emplace_back(location);
  }
  return outputs;
}

}  // namespace nnlap
