#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace nnlap {

enum class ModelFormat : std::uint8_t { kTflite, kOnnx, kCircle, kVmfb };

std::string_view name_of(ModelFormat format);

// Tells the format from the contents, never from the file's name. For anything else, the error
// says what the file appears to be.
ModelFormat identify_format(std::span<const std::byte> bytes);

}  // namespace nnlap
