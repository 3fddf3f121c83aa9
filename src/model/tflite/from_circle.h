#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace nnlap::tflite {

// The bytes of a .tflite file that computes what this .circle file does. If it uses something that
// only circle has, the error names that. Whether an engine has each operator is not checked.
std::string from_circle(std::span<const std::byte> circle);

}  // namespace nnlap::tflite
