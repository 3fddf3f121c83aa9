#pragma once

#include "host/inputs/channels.h"
#include "host/inputs/input_set.h"
#include "host/workload/workload.h"

namespace nnlap::verify {

// Where one model has its channels, against another that takes the same inputs.
class Layouts {
 public:
  struct Side {
    const Workload* workload;
    const Interface* interface;
    const InputSet* inputs;
  };

  Layouts() = default;  // Of a model against itself.
  Layouts(const Side& ours, const Side& theirs);

  // One of our outputs, with its channels where a tensor of theirs of this shape has them.
  HeldTensor arranged_as(const Shape& theirs, const HeldTensor& ours) const;

 private:
  // In one format, and on inputs of one shape, an output that is transposed is wrong.
  bool may_differ_ = false;
  ChannelMove of_inputs_ = ChannelMove::kNone;
};

}  // namespace nnlap::verify
