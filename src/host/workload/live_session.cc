#include "host/workload/live_session.h"

namespace nnlap {
namespace {

Tensors hold(const protocol::Outputs& outputs) {
  Tensors held;
  for (const TensorLocation& location : outputs.tensors) held.emplace_back(location);
  return held;
}

}  // namespace

LiveSession::LiveSession(Worker worker, const protocol::Open& plan, const SharedInputs& inputs)
    : LiveSession(std::bind_front(&Worker::exchange, std::make_shared<Worker>(std::move(worker))),
                  plan, inputs.message()) {}

LiveSession::LiveSession(Exchange worker, const protocol::Open& plan,
                         const protocol::SetInputs& inputs)
    : worker_(std::move(worker)), opened_(ask(plan)), inputs_taken_(ask(inputs)) {}

Tensors LiveSession::outputs_after(const protocol::RunBlock& block) {
  run(block);
  return outputs();
}

Tensors LiveSession::outputs() { return hold(ask(protocol::FetchOutputs{})); }

HeldTensor LiveSession::score(protocol::Score request) {
  return hold(ask(std::move(request))).at(0);
}

Tensors LiveSession::outputs_for(const Tensors& inputs) {
  MemoryFile spill("nnlap-inputs");
  protocol::RunOnce request;
  for (const HeldTensor& tensor : inputs) request.inputs.push_back(tensor.share(spill));
  return hold(ask(std::move(request)));
}

}  // namespace nnlap
