#include "host/verify/layouts.h"

#include "host/inputs/counterparts.h"

namespace nnlap::verify {

Layouts::Layouts(const Side& ours, const Side& theirs) {
  const auto pairing = find_counterparts(ours.interface->inputs, theirs.interface->inputs).value();
  for (std::size_t i = 0; i < pairing.size() && of_inputs_ == ChannelMove::kNone; ++i) {
    of_inputs_ = find_channel_move(
                     ours.inputs->samples.front()[i]->shape,
                     theirs.inputs->samples.front()[pairing[i]]->shape,
                     likely_move(ours.interface->inputs[i], theirs.interface->inputs[pairing[i]]))
                     .value_or(ChannelMove::kNone);
  }
  may_differ_ =
      of_inputs_ != ChannelMove::kNone || ours.workload->format != theirs.workload->format;
}

HeldTensor Layouts::arranged_as(const Shape& theirs, const HeldTensor& ours) const {
  if (!may_differ_ || size_of(ours->type) == 0) return ours;
  // A feature map of 1x8x8x8 most likely moves as the inputs do. A square of 1x8x8 has no channels.
  constexpr std::size_t kRankOfSquare = 3;
  const ChannelMove likely = theirs.size() > kRankOfSquare ? of_inputs_ : ChannelMove::kNone;
  return move_channels(ours,
                       find_channel_move(ours->shape, theirs, likely).value_or(ChannelMove::kNone));
}

}  // namespace nnlap::verify
