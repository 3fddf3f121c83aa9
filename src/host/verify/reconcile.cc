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

}  // namespace

void reconcile(const Answer& ours, const Answer& theirs, const Layouts& layouts) {
  HeldTensor& actual = *ours.tensor;
  HeldTensor& reference = *theirs.tensor;
  if (size_of(actual->type) == 0 || size_of(reference->type) == 0) return;
  actual = layouts.arranged_as(reference->shape, actual);
  if (differ_in_width(*ours.spec, *theirs.spec)) {
    for (HeldTensor* tensor : {&actual, &reference})
      *tensor = HeldTensor(convert(tensor->view(), ElementType::kI64));
  }
  blank_as_in(ours, theirs);
  blank_as_in(theirs, ours);
}

}  // namespace nnlap::verify
