#pragma once

#include "device/engine/llamacpp/api.h"

namespace nnlap::llamacpp {

// What ggml's backend for the CPU was built with, in ggml's words.
struct CpuFeatures {
  std::vector<std::string> instructions;
  std::vector<std::string> unused_instructions;  // Only those whose lack costs much.
  std::vector<std::string> others;               // Such as OPENMP.
};

CpuFeatures read_cpu_features(const Api& api);

}  // namespace nnlap::llamacpp
