#pragma once

#include "host/inputs/input_set.h"
#include "host/verify/anatomy.h"

// Parts of a tensor may mean nothing, and detections have no order. These make such tensors fit to
// be compared element by element.
namespace nnlap::verify {

// Zeroes the positions that the sample's attention mask leaves out.
void blank_padding(const Interface& interface, const Tensors& sample, const TensorSpec& spec,
                   Tensor& tensor);

// Zeroes the slots beyond a detector's count, which engines do not write. `ids` names each tensor.
void blank_unwritten(const Anatomy& anatomy, std::span<const ValueId> ids,
                     std::span<Tensor> tensors);

bool finds_detections(std::string_view operator_type);

// Puts each detection, which is a row of several of the tensors, where the reference has the one
// nearest to it. The lists pair off.
void align_detections(Tensors& actual, const Tensors& reference);

}  // namespace nnlap::verify
