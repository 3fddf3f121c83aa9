#pragma once

#include "host/accuracy/assessor.h"
#include "host/accuracy/output_kinds.h"
#include "host/verify/layouts.h"

namespace nnlap::accuracy {

// Gives a candidate the standard's samples, and puts its outputs in the standard's order and
// layout.
class Translator {
 public:
  // Throws if their outputs do not pair off. Both must outlive this object.
  Translator(const Assessed& candidate, const Setup& standard);

  // `inputs` are the sample as the standard takes it. `original` is empty if there is none.
  Answer answer(std::size_t sample, const Tensors& inputs, const Tensors& original) const;

 private:
  Tensors inputs_for(std::size_t sample, const Tensors& standards) const;

  const Assessed* candidate_;
  const Setup* standard_;
  std::vector<std::size_t> pairing_;
  std::vector<verify::Coding> codings_;
  verify::Layouts layouts_;
};

}  // namespace nnlap::accuracy
