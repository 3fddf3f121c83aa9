#pragma once

#include <span>

#include "core/model/model.h"

namespace nnlap::tflite {

// Also reads .circle, which is a fork of the same schema.
Model read(const MappedFile& file, ModelFormat format);

// A .tflite file stores every tensor's shape as it is for a batch of 1. If that is the batch in
// `input_shapes`, and nothing else about the inputs is free, this fixes it throughout `specs`.
void settle_batch(const Signature& signature, std::span<const Shape> input_shapes,
                  std::span<TensorSpec> specs);

}  // namespace nnlap::tflite
