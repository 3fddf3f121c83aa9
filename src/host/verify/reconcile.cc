#include "host/verify/reconcile.h"

#include "core/tensor/convert.h"
#include "host/inputs/counterparts.h"
#include "host/verify/comparable.h"

namespace nnlap::verify {
namespace {

// A mask is known by its name, which a converter may have dropped.
void blank_as_in(const Answer& knowing, const Answer& other) {
  if (knowing.tensor->view().shape != other.tensor->view().shape) return;
  TensorSpec spec = *knowing.spec;
  spec.quantization = other.spec->quantization;
  Tensor blanked(other.tensor->view());
  blank_padding(*knowing.interface, *knowing.sample, spec, blanked);
  *other.tensor = HeldTensor(std::move(blanked));
}

// A feature map of 1x8x8x8 most likely moves as the inputs do. A square of 1x8x8 has no channels.
ChannelMove move_for(const Shape& ours, const Shape& theirs, ChannelMove input_move) {
  constexpr std::size_t kRankOfSquare = 3;
  const ChannelMove likely = ours.size() > kRankOfSquare ? input_move : ChannelMove::kNone;
  return find_channel_move(ours, theirs, likely).value_or(ChannelMove::kNone);
}

}  // namespace

void reconcile(const Answer& ours, const Answer& theirs, ChannelMove input_move) {
  HeldTensor& actual = *ours.tensor;
  HeldTensor& reference = *theirs.tensor;
  if (size_of(actual->type) == 0 || size_of(reference->type) == 0) return;
  actual = move_channels(actual, move_for(actual->shape, reference->shape, input_move));
  if (differ_in_width(*ours.spec, *theirs.spec)) {
    for (HeldTensor* tensor : {&actual, &reference})
      *tensor = HeldTensor(convert(tensor->view(), ElementType::kI64));
  }
  blank_as_in(ours, theirs);
  blank_as_in(theirs, ours);
}

}  // namespace nnlap::verify
