#pragma once

#include "host/verify/evidence.h"
#include "host/verify/layouts.h"

namespace nnlap::verify {

// What one model made of one sample, at one output.
struct Answer {
  const Interface* interface;
  const Tensors* sample;
  const TensorSpec* spec;
  HeldTensor* tensor;
};

// Makes the answers of two different models fit to be compared element by element: our channels go
// where theirs are, labels get one width, and padding that either model knows of is blanked in
// both.
void reconcile(const Answer& ours, const Answer& theirs, const Layouts& layouts);

}  // namespace nnlap::verify
