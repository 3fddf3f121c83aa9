#include "device/engine/litert/environment.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "device/engine/litert/options.h"

namespace nnlap::litert {
namespace {

namespace fs = std::filesystem;

std::string folder_for(const Api& api, const BackendSpec& spec, const std::string& key) {
  const auto given = spec.settings.find(key);
  return given != spec.settings.end() ? given->second
                                      : fs::path(api.library.path()).parent_path().string();
}

// "Qualcomm", from the name of its library.
std::string npu_vendor(const Api& api, const BackendSpec& spec) {
  constexpr std::string_view kStem = "libLiteRtDispatch_";
  const std::string folder = folder_for(api, spec, kDispatchFolder);
  const auto libraries = find_matches(folder, fmt::format("{}*.so", kStem));
  if (libraries.empty()) {
    throw engine_error("there is no {}*.so in {}", kStem, folder)
        .with_hint(
            fmt::format("name the folder of your NPU's with set.{}=FOLDER", kDispatchFolder));
  }
  return libraries.front().stem().string().substr(kStem.size());
}

// "GPU WebGPU", for one.
std::string registered_gpu(const Api& api, Environment* environment) {
  std::size_t count = 0;
  check(api.LiteRtGetNumAccelerators(environment, &count), "list its accelerators");
  for (std::size_t i = 0; i < count; ++i) {
    Accelerator* accelerator = nullptr;
    int hardware = 0;
    const char* name = nullptr;
    check(api.LiteRtGetAccelerator(environment, i, &accelerator), "list its accelerators");
    check(api.LiteRtGetAcceleratorHardwareSupport(accelerator, &hardware), "list its accelerators");
    check(api.LiteRtGetAcceleratorName(accelerator, &name), "list its accelerators");
    if ((hardware & kGpuAccelerator) != 0) return name;
  }
  throw engine_error("LiteRT finds no GPU accelerator beside {}", api.library.path())
      .with_hint("put its libLiteRt*Accelerator.so there");
}

// An accelerator is built for its own interfaces, whichever it is asked for.
void require_gpu_interface(const std::string& accelerator, const BackendSpec& spec) {
  constexpr std::string_view kAutomatic = "0";
  constexpr std::string_view kWebGpu = "2";
  for (const char* key : {"backend", "gpu_options.backend"}) {
    const auto asked = spec.settings.find(key);
    if (asked == spec.settings.end() || asked->second == kAutomatic) continue;
    if ((asked->second == kWebGpu) != contains(accelerator, "WebGPU"))
      throw engine_error("LiteRT's accelerator here is {}, not the one asked for", accelerator);
  }
}

}  // namespace

Handle<Environment> make_environment(const Api& api, const BackendSpec& spec) {
  using enum EnvironmentOption::Tag;
  constexpr std::int64_t kWarnings = 2;
  const int hardware = hardware_of(spec);
  const std::string own = fs::path(api.library.path()).parent_path();
  const std::string dispatch = folder_for(api, spec, kDispatchFolder);
  const std::string compiler = folder_for(api, spec, kCompilerFolder);
  // LiteRT loads the plug-in of every accelerator that is not left out here.
  std::vector<EnvironmentOption> options{{kAccelerators, kCpuAccelerator | hardware},
                                         {kLogLevel, kWarnings}};
  if (hardware == kGpuAccelerator) {
    hide_software_vulkan();
    options.emplace_back(kRuntimeFolder, own.c_str());
  }
  if (hardware == kNpuAccelerator) {
    npu_vendor(api, spec);
    options.emplace_back(kDispatchLibraryFolder, dispatch.c_str());
    options.emplace_back(kCompilerPluginFolder, compiler.c_str());
  }
  auto environment = Handle<Environment>::make(api.LiteRtDestroyEnvironment, [&](auto out) {
    check(api.LiteRtCreateEnvironment(static_cast<int>(options.size()), options.data(), out),
          "start");
  });
  if (hardware == kGpuAccelerator)
    require_gpu_interface(registered_gpu(api, environment.get()), spec);
  return environment;
}

std::optional<ElementType> float_type_of(const Api& api, const BackendSpec& spec) {
  if (hardware_of(spec) != kNpuAccelerator)
    return asks_for_half_precision(spec) ? std::optional(ElementType::kF16) : std::nullopt;
  // No NPU tells. These compute floats in f16; of the others, the user's word is taken.
  constexpr std::array kInHalf{"qualcomm", "mediatek", "intelopenvino"};
  const bool in_half = std::ranges::count(kInHalf, lowercase(npu_vendor(api, spec))) != 0;
  return in_half ? ElementType::kF16 : spec.precision;
}

std::optional<Adapter> adapter_of(const Api& api, Environment* environment,
                                  const BackendSpec& spec) {
  if (hardware_of(spec) == kCpuAccelerator) return std::nullopt;
  if (hardware_of(spec) == kNpuAccelerator) return Adapter{npu_vendor(api, spec) + " NPU"};
  const std::string accelerator = registered_gpu(api, environment);
  try {
    return webgpu_adapter(spec.settings.contains("preferred_device_substr") ||
                          spec.settings.contains("priority"));
  } catch (const Error&) {
    // A phone's OpenCL needs no Vulkan, which only lends the GPU's name.
    if (contains(accelerator, "WebGPU")) throw;
    return Adapter{accelerator};
  }
}

}  // namespace nnlap::litert
