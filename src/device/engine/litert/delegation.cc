#include "device/engine/litert/delegation.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/handle.h"
#include "core/base/text.h"

namespace nnlap::litert {

std::optional<Delegation> read_delegation(const SharedLibrary& library, CompiledModel* compiled,
                                          int hardware) {
  auto* const get =
      library.find<Status(CompiledModel*, Metrics**)>("LiteRtCompiledModelGetDelegationMetrics");
  Metrics* metrics = nullptr;
  if (get == nullptr || get(compiled, &metrics) != 0) return std::nullopt;
  const auto ask = [&]<typename... Args>(const char* name, Args... args) {
    check(library.require<Status(Args...)>(name)(args...), "report its delegation");
  };
  Delegation delegation{.partitions = 0};
  std::size_t accelerators = 0;
  ask("LiteRtGetDelegationMetricsTotalNodeCount", metrics, &delegation.operators);
  ask("LiteRtGetNumDelegationMetricsAccelerators", metrics, &accelerators);
  for (std::size_t i = 0; i < accelerators; ++i) {
    AcceleratorMetrics* accelerator = nullptr;
    int kind = 0;
    int nodes = 0;
    int partitions = 0;
    ask("LiteRtGetDelegationMetricsAccelerator", metrics, i, &accelerator);
    ask("LiteRtGetAcceleratorDelegationMetricsHardwareType", accelerator, &kind);
    if ((kind & hardware) == 0) continue;
    ask("LiteRtGetAcceleratorDelegationMetricsDelegatedNodeCount", accelerator, &nodes);
    ask("LiteRtGetAcceleratorDelegationMetricsPartitionCount", accelerator, &partitions);
    delegation.delegated += nodes;
    *delegation.partitions += partitions;
  }
  return delegation;
}

std::string read_reports(const SharedLibrary& library, CompiledModel* compiled) {
  auto* const get =
      library.require<Status(CompiledModel*, char**)>("LiteRtCompiledModelGetErrorMessages");
  const auto text = Handle<char>::make([](char* owned) { std::free(owned); },
                                       [&](char** out) { get(compiled, out); });
  return text ? text.get() : "";
}

std::vector<std::string> refusals_in(std::string_view reports) {
  std::vector<std::string> refusals;
  bool listing = false;
  for (const std::string_view line : tokens(reports, "\n")) {
    listing &= !contains(line, "operations will run on the");
    if (listing) {
      const std::string_view type = line.substr(0, line.find(": "));
      const std::string_view reason = trim(line.substr(std::min(type.size() + 1, line.size())));
      refusals.push_back(type.ends_with(reason) ? std::string(type)
                                                : fmt::format("{} ({})", type, reason));
    }
    listing |= contains(line, "operations are not supported by");
  }
  return refusals;
}

}  // namespace nnlap::litert
