#include "core/system/adapters.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/shared_library.h"
#include "core/base/text.h"
#include "core/system/android.h"

namespace nnlap {
namespace {

struct VulkanInstanceRequest {
  int type = 1;
  std::array<void*, 7> nothing_more{};
};

struct alignas(8) VulkanProperties {
  static constexpr int kIntegrated = 1;
  static constexpr int kDiscrete = 2;
  static constexpr int kCpu = 4;

  std::array<std::uint32_t, 4> versions_and_ids;
  int kind;
  std::array<char, 256> name;
  std::array<char, 548> limits;

  int rank() const {
    constexpr std::array kBestFirst{kDiscrete, kIntegrated, 3, 0, kCpu};
    return static_cast<int>(std::ranges::find(kBestFirst, kind) - kBestFirst.begin());
  }
};
static_assert(sizeof(VulkanProperties) == 824);

struct VulkanLoader {
#ifdef __ANDROID__
  SharedLibrary library{"libvulkan.so"};
#else
  SharedLibrary library{"libvulkan.so.1"};
#endif
  NNLAP_IMPORT(vkCreateInstance, int(const VulkanInstanceRequest*, const void*, void**));
  NNLAP_IMPORT(vkDestroyInstance, void(void*, const void*));
  NNLAP_IMPORT(vkEnumeratePhysicalDevices, int(void*, std::uint32_t*, void**));
  NNLAP_IMPORT(vkGetPhysicalDeviceProperties, void(void*, VulkanProperties*));
};

std::vector<VulkanProperties> ask_vulkan() {
  const VulkanLoader vulkan;
  const VulkanInstanceRequest request;
  void* instance = nullptr;
  if (vulkan.vkCreateInstance(&request, nullptr, &instance) != 0) return {};
  std::array<void*, 32> devices{};
  std::uint32_t count = devices.size();
  if (vulkan.vkEnumeratePhysicalDevices(instance, &count, devices.data()) < 0) count = 0;
  std::vector<VulkanProperties> found(count);
  for (std::uint32_t i = 0; i < count; ++i)
    vulkan.vkGetPhysicalDeviceProperties(devices.at(i), &found[i]);
  vulkan.vkDestroyInstance(instance, nullptr);
  return found;
}

}  // namespace

bool has_accelerator() {
#ifdef __ANDROID__
  return true;
#else
  if (android::runs_linux_build()) return false;
  constexpr std::array kNodes{"dri/renderD*", "nvidiactl", "accel/accel*", "mali*", "kgsl*", "dxg"};
  return std::ranges::any_of(kNodes,
                             [](const char* node) { return !find_matches("/dev", node).empty(); });
#endif
}

void hide_software_vulkan() {
  constexpr std::array kChoices{"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_DRIVERS_SELECT"};
  if (has_accelerator() && std::ranges::none_of(kChoices, std::getenv))
    setenv("VK_LOADER_DRIVERS_DISABLE", "lvp_*,*swiftshader*", 0);
}

std::vector<Adapter> vulkan_adapters() {
  constexpr const char* kHint = "install the Vulkan loader (libvulkan1) and your GPU's driver";
  std::vector<VulkanProperties> found;
  try {
    found = ask_vulkan();
  } catch (const Error& error) {
    throw error.with_hint(kHint);
  }
  if (found.empty()) throw engine_error("Vulkan finds no adapter").with_hint(kHint);
  std::ranges::stable_sort(found, {}, &VulkanProperties::rank);
  std::vector<Adapter> adapters;
  for (const VulkanProperties& device : found)
    adapters.push_back({device.name.data(), device.kind == VulkanProperties::kCpu});
  return adapters;
}

Adapter webgpu_adapter(bool told_how_to_choose) {
  const std::vector<Adapter> adapters = vulkan_adapters();
  Adapter taken = adapters.front();
  for (const Adapter& other : adapters) {
    if (!told_how_to_choose || contains(taken.name, other.name)) continue;
    taken = {taken.name + " or " + other.name, taken.software || other.software};
  }
  return taken;
}

}  // namespace nnlap
