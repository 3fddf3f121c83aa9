#include "device/engine/ort/nvidia.h"

#include <dlfcn.h>

#include <array>

#include "core/base/packages.h"

namespace nnlap::ort {
namespace {

// Each follows those that it needs. cuDNN finds its other parts beside itself.
constexpr std::array kCudaFiles{"nvidia/*/lib/libcudart.so.*", "nvidia/*/lib/libcublasLt.so.*",
                                "nvidia/*/lib/libcublas.so.*", "nvidia/*/lib/libnvrtc.so.*",
                                "nvidia/*/lib/libcurand.so.*", "nvidia/*/lib/libnvJitLink.so.*",
                                "nvidia/*/lib/libcufft.so.*",  "nvidia/*/lib/libcudnn.so.*"};
constexpr std::array kTensorRtFiles{"tensorrt*_libs/libnvinfer.so.*",
                                    "tensorrt*_libs/libnvinfer_plugin.so.*",
                                    "tensorrt*_libs/libnvonnxparser.so.*"};

// A provider asks for bare names, which match a library that is loaded already. It tells of a
// failure itself, if it needs that library.
void preload(std::span<const std::filesystem::path> sites, const char* pattern) {
  for (const std::filesystem::path& site : sites) {
    const auto files = find_matches(site, pattern);
    for (const std::filesystem::path& file : files) dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!files.empty()) return;
  }
}

}  // namespace

void offer_nvidia_libraries(std::span<const std::filesystem::path> sites, bool with_tensorrt) {
  for (const char* pattern : kCudaFiles) preload(sites, pattern);
  if (!with_tensorrt) return;
  for (const char* pattern : kTensorRtFiles) preload(sites, pattern);
}

std::string nvidia_remedy(std::string_view message) {
  const std::size_t end = message.find(": cannot open shared object file");
  if (end == std::string_view::npos) return {};
  const std::string_view file = message.substr(0, end).substr(message.rfind(' ', end) + 1);
  if (file.starts_with("libcuda.so")) return "install NVIDIA's driver; a container needs --gpus";
  if (file.starts_with("libnvinfer") || file.starts_with("libnvonnxparser"))
    return "`pip install tensorrt` of that major version, or put its folder in LD_LIBRARY_PATH";
  if (file.starts_with("libcu") || file.starts_with("libnv"))
    return "`pip install 'onnxruntime-gpu[cuda,cudnn]'`, or put CUDA's folder in LD_LIBRARY_PATH";
  return {};
}

}  // namespace nnlap::ort
