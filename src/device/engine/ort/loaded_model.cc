#include "device/engine/ort/loaded_model.h"

#include <array>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/ort/f16_kernels.h"
#include "device/engine/session.h"

namespace nnlap::ort {
namespace {

// The one setting that is not a session configuration entry.
constexpr std::string_view kOptimization = "optimization";

int optimization_level(std::string_view name) {
  constexpr auto kLevels = std::to_array<std::pair<std::string_view, int>>(
      {{"none", 0}, {"basic", 1}, {"extended", 2}, {"all", 99}});
  for (const auto& [known, level] : kLevels) {
    if (known == name) return level;
  }
  throw usage_error("set.optimization must be none, basic, extended or all, not '{}'", name);
}

std::map<std::string, std::string> entries_of(const Segment& segment) {
  std::map<std::string, std::string> entries = segment.backend.settings;
  std::erase_if(
      entries, [&](const auto& entry) { return is_provider_option(segment.backend, entry.first); });
  // Otherwise its pool spins for tens of milliseconds after each run.
  if (segment.has_neighbours) entries.emplace("session.force_spinning_stop", "1");
  // XNNPACK has a pool of its own, whose cores the session's would take by spinning.
  if (segment.backend.variant == "xnnpack") entries.emplace("session.intra_op.allow_spinning", "0");
  return entries;
}

}  // namespace

std::unique_lock<std::mutex> Runtime::take_turn() const {
  return provider != nullptr ? provider->take_turn() : std::unique_lock<std::mutex>();
}

LoadedModel::LoadedModel(const Runtime& runtime, Segment segment, std::string bytes)
    : runtime_(runtime), segment_(std::move(segment)), bytes_(std::move(bytes)) {}

void LoadedModel::prepare(const std::map<std::string, std::int64_t>& dimensions) {
  const auto turn = runtime_.take_turn();
  const Api& api = *runtime_.api;
  const Provider* const provider = runtime_.provider;
  const auto options = make_options(segment_.backend.thread_count());
  if (!segment_.profile_folder.empty())
    api.check(api.EnableProfiling(options.get(), (segment_.profile_folder + "/ort").c_str()));
  for (const auto& [name, size] : dimensions)
    api.check(api.AddFreeDimensionOverrideByName(options.get(), name.c_str(), size));
  if (provider != nullptr) provider->add_to(options.get());
  create_session(options.get());
  if (provider != nullptr) require_work_taken(provider->delegation(session_.get()));
}

EffectiveSettings LoadedModel::settings() {
  const int threads = segment_.backend.thread_count();
  std::map<std::string, std::string> native = entries_of(segment_);
  native.insert({{"intra_op_num_threads", std::to_string(threads)}, {"inter_op_num_threads", "1"}});
  const auto level = native.extract(std::string(kOptimization));
  native["graph_optimization_level"] =
      std::to_string(optimization_level(level ? level.mapped() : "all"));
  EffectiveSettings settings{
      .threads = threads, .loads_in_prepare = true, .native = std::move(native)};
  if (const auto& libraries = segment_.backend.operator_libraries; !libraries.empty())
    settings.native["custom_ops_libraries"] = join(libraries, ":");
  const Provider* const provider = runtime_.provider;
  if (provider == nullptr) {
    if (widens_f16()) settings.float_type = ElementType::kF32;
    return settings;
  }
  settings.float_type = lowered_type(segment_.backend.variant, provider->options());
  settings.delegation = provider->delegation(session_.get());
  for (const auto& [key, value] : provider->options()) settings.native["provider." + key] = value;
  return settings;
}

Handle<SessionOptions> LoadedModel::make_options(int threads) const {
  const Api& api = *runtime_.api;
  auto options = api.make(api.ReleaseSessionOptions, api.CreateSessionOptions);
  api.check(api.SetIntraOpNumThreads(options.get(), threads));
  api.check(api.SetInterOpNumThreads(options.get(), 1));
  for (const auto& [key, value] : entries_of(segment_)) {
    api.check(key == kOptimization
                  ? api.SetSessionGraphOptimizationLevel(options.get(), optimization_level(value))
                  : api.AddSessionConfigEntry(options.get(), key.c_str(), value.c_str()));
  }
  runtime_.operators->add_to(api, options.get());
  return options;
}

// Found when it is first asked, which is outside every timed phase.
bool LoadedModel::widens_f16() {
  if (!widens_f16_) {
    widens_f16_ =
        !segment_.f16_probe.empty() && casts_to_f32(*runtime_.api, runtime_.environment,
                                                    make_options(1).get(), segment_.f16_probe);
  }
  return *widens_f16_;
}

void LoadedModel::create_session(SessionOptions* options) {
  const Api& api = *runtime_.api;
  if (bytes_.empty()) {
    session_ = api.make(api.ReleaseSession, api.CreateSession, runtime_.environment,
                        segment_.path.c_str(), options);
    return;
  }
  const std::string bytes = std::move(bytes_);
  api.check(api.AddSessionConfigEntry(options,
                                      "session.model_external_initializers_file_folder_path",
                                      std::filesystem::path(segment_.path).parent_path().c_str()));
  session_ = api.make(api.ReleaseSession, api.CreateSessionFromArray, runtime_.environment,
                      bytes.data(), bytes.size(), options);
}

}  // namespace nnlap::ort
