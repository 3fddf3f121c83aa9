#include "device/engine/ort/providers.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "core/base/error.h"
#include "core/base/packages.h"
#include "core/base/text.h"
#include "device/engine/ort/appending.h"
#include "device/engine/ort/nvidia.h"
#include "device/engine/ort/qnn.h"

namespace nnlap::ort {
namespace {

constexpr std::string_view kLibraryStem = "libonnxruntime_providers_";
constexpr const char* kPluginKey = "plugin";
constexpr int kCpuHardware = 0;
constexpr int kGpuHardware = 1;

// "WebGpuExecutionProvider" is the variant "webgpu".
std::string variant_of(std::string_view provider) {
  return lowercase(provider.substr(0, provider.find("ExecutionProvider")));
}

// The folders of wheels, first the one that holds the library.
std::vector<std::filesystem::path> sites_for(const SharedLibrary& library) {
  std::vector<std::filesystem::path> sites = package_folders();
  const std::filesystem::path file = std::filesystem::absolute(library.path());
  sites.insert(sites.begin(), file.parent_path().parent_path().parent_path());
  return sites;
}

// By variant: those beside the library, and those of wheels.
std::map<std::string, std::filesystem::path> find_plugins(const SharedLibrary& library) {
  const std::filesystem::path folder = std::filesystem::path(library.path()).parent_path();
  const std::string file = fmt::format("{}*.so", kLibraryStem);
  std::vector<std::filesystem::path> files = find_matches(folder, file);
  for (const std::filesystem::path& site : sites_for(library))
    std::ranges::move(find_matches(site, "onnxruntime_*/" + file), std::back_inserter(files));

  std::map<std::string, std::filesystem::path> plugins;
  for (const std::filesystem::path& path : files)
    plugins.emplace(path.stem().string().substr(kLibraryStem.size()), weakly_canonical(path));
  plugins.erase("shared");
  return plugins;
}

std::vector<std::string> built_in_providers(const Api& api) {
  char** names = nullptr;
  int count = 0;
  api.check(api.GetAvailableProviders(&names, &count));
  std::vector<std::string> providers(names, names + count);
  api.check(api.ReleaseAvailableProviders(names, count));
  return providers;
}

void with_nvidia_hint(const auto& load) {
  try {
    load();
  } catch (const Error& error) {
    const std::string remedy = nvidia_remedy(error.message());
    throw remedy.empty() ? error : error.with_hint(remedy);
  }
}

void prepare_process_for(const BackendSpec& spec, const SharedLibrary& library) {
  if (spec.variant == "webgpu") {
    hide_software_vulkan();
    // The provider looks for GPUs in /sys, which containers hide, so let it take any adapter. nnlap
    // asks Vulkan which adapter to report.
    setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1", 0);
  }
  if (spec.variant == "qnn" && !spec.settings.contains("backend_path"))
    offer_qnn_libraries(std::filesystem::path(library.path()).parent_path());
  if (spec.variant == "cuda" || spec.variant == "tensorrt")
    offer_nvidia_libraries(sites_for(library), spec.variant == "tensorrt");
  // TensorRT would compute f32 in TF32, and its provider has no option for that.
  if (spec.variant == "tensorrt") setenv("NVIDIA_TF32_OVERRIDE", "0", 0);
}

}  // namespace

std::vector<std::string> offered_providers(const SharedLibrary& library) {
  std::vector<std::string> variants;
  for (const std::string& name : built_in_providers(Api(library)))
    variants.push_back(variant_of(name));
  for (const auto& [variant, path] : find_plugins(library)) {
    if (std::ranges::count(variants, variant) == 0) variants.push_back(variant);
  }
  std::erase(variants, "azure");  // It only holds the settings of operators that call a service.
  return variants;
}

Provider::Provider(const SharedLibrary& library, const Api& api, Environment* environment,
                   BackendSpec spec)
    : library_(&library),
      api_(&api),
      calls_(library),
      environment_(environment),
      spec_(std::move(spec)) {
  prepare_process_for(spec_, library);
  std::string plugin = find_plugins(library)[spec_.variant];
  const bool is_named = spec_.settings.contains(kPluginKey);
  if (const auto given = spec_.settings.extract(kPluginKey))
    plugin = weakly_canonical(std::filesystem::absolute(given.mapped()));
  options_ = provider_options(spec_);
  for (const std::string& name : built_in_providers(api)) {
    if (variant_of(name) == spec_.variant) name_ = name;
  }
  // The environment is the process's, so another backend may have registered the plug-in.
  static std::map<std::string, std::string> registered;
  if (find_device() && is_named && registered[spec_.variant] != plugin)
    throw engine_error("this process already has another provider named '{}' than {}",
                       spec_.variant, plugin);
  if (!is_named && !name_.empty() && is_no_plugin(spec_.variant)) plugin.clear();
  if (device_ == nullptr && !plugin.empty()) {
    if (!registered.contains(spec_.variant)) register_plugin(plugin);
    registered.emplace(spec_.variant, plugin);
    // CUDA's plug-in looks for GPUs in /sys, which containers hide. Its own call does not.
    if (!find_device() && (is_named || name_.empty()))
      throw engine_error("{} has no device for a provider named '{}'", plugin, spec_.variant);
  }
  if (device_ != nullptr) {
    name_ = calls_.EpDevice_EpName(device_);
    return;
  }
  if (!name_.empty()) {
    // This loads the provider's libraries, so one that is missing is told before any model is.
    add_to(api.make(api.ReleaseSessionOptions, api.CreateSessionOptions).get());
    return;
  }
  if (spec_.variant == "webgpu") {
    throw engine_error("ONNX Runtime's WebGPU plug-in is not installed")
        .with_hint("`pip install onnxruntime-ep-webgpu` in nnlap's environment");
  }
  throw usage_error("ort has no variant named '{}'", spec_.variant)
      .with_hint(fmt::format("it has {}; name another build with lib=, or a plug-in with set.{}=",
                             join(offered_providers(library)), kPluginKey));
}

bool Provider::find_device() {
  const ProviderDevice* const* devices = nullptr;
  std::size_t count = 0;
  api_->check(calls_.GetEpDevices(environment_, &devices, &count));
  for (const ProviderDevice* device : std::span(devices, count)) {
    if (variant_of(calls_.EpDevice_EpName(device)) != spec_.variant) continue;
    if (device_ == nullptr ||
        calls_.HardwareDevice_Type(calls_.EpDevice_Device(device_)) == kCpuHardware)
      device_ = device;
  }
  return device_ != nullptr;
}

void Provider::register_plugin(const std::string& plugin) {
  with_nvidia_hint([&] {
    api_->check(calls_.RegisterExecutionProviderLibrary(environment_, spec_.variant.c_str(),
                                                        plugin.c_str()));
  });
}

std::unique_lock<std::mutex> Provider::take_turn() const {
  static std::mutex context;
  return spec_.variant == "webgpu" ? std::unique_lock(context) : std::unique_lock<std::mutex>();
}

void Provider::add_to(SessionOptions* session_options) const {
  api_->check(
      api_->AddSessionConfigEntry(session_options, "session.record_ep_graph_assignment_info", "1"));
  if (device_ == nullptr) {
    with_nvidia_hint(
        [&] { append_built_in(*library_, spec_.variant, name_, options_, session_options); });
    return;
  }
  const auto [keys, values] = OptionArrays(options_);
  api_->check(calls_.SessionOptionsAppendExecutionProvider_V2(
      session_options, environment_, &device_, 1, keys.data(), values.data(), keys.size()));
}

std::optional<Adapter> Provider::adapter() const {
  if (spec_.variant == "webgpu") return webgpu_adapter(spec_.settings.contains("powerPreference"));
  constexpr auto kOnCpu = std::to_array<std::string_view>({"xnnpack", "dnnl", "acl", "azure"});
  if (std::ranges::count(kOnCpu, spec_.variant) != 0) return std::nullopt;
  if (const auto chosen = chosen_device(spec_.variant, options_))
    return Adapter{fmt::format("{}, {}", name_, *chosen), contains(lowercase(*chosen), "cpu")};
  if (device_ == nullptr) return Adapter{name_};
  const Hardware* const hardware = calls_.EpDevice_Device(device_);
  const int kind = calls_.HardwareDevice_Type(hardware);
  if (kind == kCpuHardware) return std::nullopt;
  const char* const name =
      calls_.GetKeyValue(calls_.HardwareDevice_Metadata(hardware), "Description");
  if (name != nullptr) return Adapter{name};
  return Adapter{std::string(trim(fmt::format("{} {}", calls_.HardwareDevice_Vendor(hardware),
                                              kind == kGpuHardware ? "GPU" : "NPU")))};
}

Delegation Provider::delegation(const InferenceSession* session) const {
  const AssignedGraph* const* graphs = nullptr;
  std::size_t graph_count = 0;
  api_->check(calls_.Session_GetEpGraphAssignmentInfo(session, &graphs, &graph_count));

  Delegation delegation{.delegate = spec_.variant};
  std::map<std::string, int> left;
  int taken_graphs = 0;
  for (const AssignedGraph* graph : std::span(graphs, graph_count)) {
    const char* provider = nullptr;
    const AssignedNode* const* nodes = nullptr;
    std::size_t count = 0;
    api_->check(calls_.EpAssignedSubgraph_GetEpName(graph, &provider));
    api_->check(calls_.EpAssignedSubgraph_GetNodes(graph, &nodes, &count));
    delegation.operators += static_cast<int>(count);
    if (provider == name_) {
      delegation.delegated += static_cast<int>(count);
      ++taken_graphs;
      continue;
    }
    for (const AssignedNode* node : std::span(nodes, count)) {
      const char* type = nullptr;
      api_->check(calls_.EpAssignedNode_GetOperatorType(node, &type));
      ++left[type];
    }
  }
  // A provider that does not compile takes nodes one by one, and those are no partitions.
  if (left.empty()) delegation.partitions = 1;
  if (taken_graphs < delegation.delegated) delegation.partitions = taken_graphs;
  for (const auto& [type, count] : left)
    delegation.causes.push_back(count == 1 ? type : fmt::format("{} ({} times)", type, count));
  return delegation;
}

}  // namespace nnlap::ort
