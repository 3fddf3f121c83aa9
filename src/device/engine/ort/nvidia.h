#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace nnlap::ort {

// Lets the CUDA and TensorRT providers find the libraries that NVIDIA's wheels put in one of
// `sites`. The providers have no search path of their own.
void offer_nvidia_libraries(std::span<const std::filesystem::path> sites, bool with_tensorrt);

// How to get the library of NVIDIA's that an error misses. Empty for any other error.
std::string nvidia_remedy(std::string_view message);

}  // namespace nnlap::ort
