#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nnlap {

// A GPU or another accelerator.
struct Adapter {
  std::string name;
  bool software = false;     // The CPU stands in for it.
  std::string architecture;  // For a compiler, as in "sm_90".
};

// Whether the kernel has a device for an accelerator. No driver is loaded, so the call is quick.
bool has_accelerator();

// Where there is a real GPU, hides software drivers from this process's Vulkan loader, so that an
// engine which cannot use the GPU fails rather than imitates it. The user's own choice stands.
void hide_software_vulkan();

// Discrete adapters first, then integrated ones, as WebGPU ranks them. Throws if there is none.
std::vector<Adapter> vulkan_adapters();

// The adapter that WebGPU takes, inferred because WebGPU does not tell. If WebGPU was told how to
// choose, and there is a choice, the result names all the adapters.
Adapter webgpu_adapter(bool told_how_to_choose);

// This process's GPU memory, by NVML or by Mali's file. The first call may take half a second.
std::optional<std::int64_t> read_gpu_memory_kb();

}  // namespace nnlap
