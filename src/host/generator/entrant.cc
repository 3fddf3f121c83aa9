#include "host/generator/entrant.h"

namespace nnlap {
namespace {

HeldTensor as_tensor(std::span<const TokenId> tokens) {
  return HeldTensor(Tensor({ElementType::kI32, {std::ssize(tokens)}, std::as_bytes(tokens)}));
}

}  // namespace

LiveSession Entrant::open(const GenerationInputs& inputs) {
  const InputSet tensors{.samples = {{as_tensor(inputs.prompt), as_tensor(inputs.history)}}};
  // The worker reads them again as it runs, so they live as long as it does.
  const auto shared = std::make_shared<SharedInputs>(tensors);
  const auto worker = std::make_shared<Worker>(*runner, label());
  LiveSession session{
      [shared, worker](protocol::Message request) { return worker->exchange(std::move(request)); },
      {.plan = plan, .generation = inputs.plan},
      shared->message()};
  loads.push_back(session.opened().engine_load.time + session.opened().load.time);
  return session;
}

void Entrant::attempt(const std::function<void()>& body) {
  if (error) return;
  try {
    body();
  } catch (const Error& cause) {
    error = cause;
  }
}

}  // namespace nnlap
