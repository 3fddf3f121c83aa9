#pragma once

#include <optional>
#include <span>

#include "core/model/model.h"

namespace nnlap::vmfb {

// The one input of a function that the compiler made to benchmark a dispatch.
inline constexpr const char* kDispatchCount = "dispatch_count";

// The FlatBuffer of a compiled IREE module, if that is what these bytes are.
std::optional<std::span<const std::byte>> find_module(std::span<const std::byte> bytes);

// Each public function becomes a signature over a graph without operators. A module compiled from
// ONNX or PyTorch records only how many tensors a function takes, so their types are unknown.
Model read(const MappedFile& file);

}  // namespace nnlap::vmfb
