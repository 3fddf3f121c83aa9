#include "device/engine/executorch/options.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap::executorch {
namespace {

struct OptionKey {
  std::string_view name;
  int EtOptions::* value;
  int most;
};

constexpr auto kOptionKeys =
    std::to_array<OptionKey>({{"workspace_sharing_mode", &EtOptions::workspace_sharing_mode, 2},
                              {"weight_cache_enabled", &EtOptions::weight_cache_enabled, 1}});

}  // namespace

EtOptions options_of(const BackendSpec& spec) {
  EtOptions options{spec.thread_count(), -1, -1};
  for (const auto& [name, text] : spec.settings) {
    const auto* const key = std::ranges::find(kOptionKeys, name, &OptionKey::name);
    if (key == kOptionKeys.end()) {
      throw usage_error("executorch has no setting named '{}'", name)
          .with_hint(fmt::format("it has {} and {}", kOptionKeys[0].name, kOptionKeys[1].name));
    }
    const auto value = parse_integer(text);
    if (!value || *value < 0 || *value > key->most)
      throw usage_error("set.{} must be from 0 to {}, not '{}'", name, key->most, text);
    options.*key->value = static_cast<int>(*value);
  }
  return options;
}

std::map<std::string, std::string> describe(const EtOptions& options) {
  std::map<std::string, std::string> described;
  for (const OptionKey& key : kOptionKeys)
    described.emplace(key.name, std::to_string(options.*key.value));
  return described;
}

std::shared_ptr<const EtOptions> apply(const Api& api, const EtOptions& wanted) {
  static std::mutex mutex;
  static std::weak_ptr<const EtOptions> in_effect;
  static EtOptions asked;
  const std::scoped_lock lock(mutex);
  if (auto shared = in_effect.lock()) {
    if (wanted.threads == asked.threads && describe(wanted) == describe(asked)) return shared;
    throw engine_error("ExecuTorch's threads and settings hold for the whole process")
        .with_hint("give the same ones to every model that runs on it at once");
  }
  auto effective = std::make_shared<EtOptions>(asked = wanted);
  check(api.nnlap_et_configure(effective.get()), "take its threads and settings");
  in_effect = effective;
  return effective;
}

}  // namespace nnlap::executorch
