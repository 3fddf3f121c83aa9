#pragma once

#if __has_include(<openvino/c/openvino.h>)

#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"
#include "device/engine/openvino/api.h"

namespace nnlap::openvino {

// The result uses `memory`, which must outlive it.
Handle<ov_tensor_t> wrap(const Api& api, ElementType type, const Shape& shape,
                         std::span<std::byte> memory);

// As the other, except that strings are copied.
Handle<ov_tensor_t> wrap(const Api& api, const Tensor& tensor);

// The request keeps the tensor's memory alive.
Handle<ov_tensor_t> output_at(const Api& api, const ov_infer_request_t* request, std::size_t slot);

// Of an output. `declared` is for the error, if no Tensor has its type.
TensorView view_of(const Api& api, const ov_tensor_t* tensor, const TensorSpec& declared);

void set_shape(const Api& api, ov_tensor_t* tensor, const Shape& shape);

}  // namespace nnlap::openvino

#endif
