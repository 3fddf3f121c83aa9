#include "core/plan/engine_facts.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {

const EngineFacts& find_engine(std::span<const EngineFacts> engines, const std::string& name) {
  const auto found = std::ranges::find(engines, name, &EngineFacts::name);
  if (found != engines.end()) return *found;
  std::vector<std::string> names(engines.size());
  std::ranges::transform(engines, names.begin(), &EngineFacts::name);
  throw usage_error("there is no engine named '{}'", name)
      .with_hint("the engines are " + join(names));
}

BackendSpec with_defaults(BackendSpec spec, const EngineFacts& engine,
                          std::span<const Cluster> clusters) {
  if (spec.variant.empty()) spec.variant = engine.variants.front();
  std::vector<std::string> known = engine.variants;
  known.insert(known.end(), engine.accelerators.begin(), engine.accelerators.end());
  if (!engine.has_more_variants && std::ranges::count(known, spec.variant) == 0) {
    throw usage_error("{} has no variant named '{}'", spec.engine, spec.variant)
        .with_hint("it has " + join(known));
  }
  std::size_t cpus = 0;
  for (const Cluster& cluster : clusters) cpus += cluster.cpus.size();
  if (!spec.cpus.empty()) {
    const CpuSet chosen = in_context(spec.text(), [&] { return select_cpus(spec.cpus, clusters); });
    spec.cpus = format_cpus(chosen);
    cpus = chosen.size();
  }
  spec.threads = spec.threads == kAllThreads ? static_cast<int>(cpus) : spec.thread_count();
  return spec;
}

}  // namespace nnlap
