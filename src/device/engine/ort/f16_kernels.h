#pragma once

#include <cstdint>
#include <span>

#include "device/engine/ort/api.h"

namespace nnlap::ort {

// Whether ONNX Runtime casts the operands of a Segment::f16_probe to f32, as it does wherever it
// has no f16 kernel. No call tells that, so this has it prepare the probe, and reads what it made
// of it.
bool casts_to_f32(const Api& api, const Environment* environment, SessionOptions* options,
                  std::span<const std::uint8_t> probe);

}  // namespace nnlap::ort
