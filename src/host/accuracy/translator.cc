#include "host/accuracy/translator.h"

#include "host/inputs/counterparts.h"

namespace nnlap::accuracy {

Translator::Translator(const Assessed& candidate, const Setup& standard)
    : candidate_(&candidate), standard_(&standard) {
  const Setup& ours = *candidate.setup;
  auto pairing = find_counterparts(standard.interface->outputs, ours.interface->outputs);
  if (!pairing) throw engine_error("its outputs do not pair off with the original's");
  pairing_ = *std::move(pairing);
  for (const std::size_t port : pairing_) codings_.push_back({ours.interface->outputs[port]});
  if (&ours == &standard || !find_counterparts(ours.interface->inputs, standard.interface->inputs))
    return;
  layouts_ = {{ours.workload, ours.interface, &ours.inputs},
              {standard.workload, standard.interface, &standard.inputs}};
}

Answer Translator::answer(std::size_t sample, const Tensors& inputs,
                          const Tensors& original) const {
  const Tensors outputs = candidate_->run(inputs_for(sample, inputs));
  Answer answer{.codings = codings_};
  for (std::size_t port = 0; port < pairing_.size(); ++port) {
    const HeldTensor& output = outputs.at(pairing_[port]);
    answer.tensors.push_back(
        original.empty() ? output : layouts_.arranged_as(original[port]->shape, output));
  }
  return answer;
}

// Converting the standard's tensors costs less than decoding a file again.
Tensors Translator::inputs_for(std::size_t sample, const Tensors& standards) const {
  const Setup& ours = *candidate_->setup;
  if (&ours == standard_) return standards;
  auto adopted = adopt_inputs(*ours.interface, *standard_->interface,
                              {.samples = {standards}, .origins = standard_->inputs.origins});
  return adopted ? std::move(adopted->samples.front()) : ours.inputs.dataset->at(sample);
}

}  // namespace nnlap::accuracy
