#pragma once

#include "host/inputs/input_set.h"
#include "host/verify/anatomy.h"

// Parts of a tensor may mean nothing, and detections have no order. These make such tensors fit to
// be compared element by element.
namespace nnlap::verify {

// A tensor as rows of `width` elements, each of which belongs to a token or to padding.
struct TokenRows {
  std::int64_t width = 0;
  std::vector<bool> is_token;
};

// By each of the sample's attention masks that applies to a tensor of this shape.
std::vector<TokenRows> find_tokens(const Interface& interface, const Tensors& sample,
                                   const TensorSpec& spec, const Shape& shape);

// Engines disagree on whether a lone number has a dimension, and on the shape of nothing.
bool have_one_shape(const TensorView& a, const TensorView& b);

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
