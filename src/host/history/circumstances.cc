#include "host/history/circumstances.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text.h"
#include "host/result/json.h"

namespace nnlap {
namespace {

std::string details_text(const std::map<std::string, std::string>& details) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : details) pairs.push_back(key + "=" + plain_spelling(value));
  std::ranges::sort(pairs);
  return join(pairs);
}

void add_changed_variables(const Invocation& before, const Invocation& after,
                           std::vector<Change>& changes) {
  std::map<std::string, Change> variables;
  for (const auto& [name, value] : before.environment) variables[name].before = value;
  for (const auto& [name, value] : after.environment) variables[name].after = value;
  for (const auto& [name, change] : variables) {
    if (change.before != change.after) changes.push_back({name, change.before, change.after});
  }
}

}  // namespace

bool uses_seed(const Result& result) {
  if (!result.generation) return true;
  // With no tokenizer, the history before given ids is random too.
  const TokenSource source = result.generation->prompt_source;
  return source == TokenSource::kRandom ||
         (source == TokenSource::kIds && result.generation->setting.depth > 0);
}

std::map<std::string, std::string> circumstances_of(const Result& result) {
  const DeviceInfo& device = result.device;
  const BackendRecord& backend = result.backend;
  const auto& settings = backend.settings;
  const std::vector<Adapter> adapters = backend.adapters();
  const auto& generation = result.generation;
  return {
      {"model's hash", result.model.hash.substr(0, 8)},
      {"processor", device.cpu + device.soc},
      {"CPUs", fmt::format("{}", fmt::join(device.cpus, ", "))},
      {"governor", join(device.governors)},
      {"clocks", device.fixed_performance ? "fixed" : ""},
      {"kernel", device.kernel},
      {"Android build", device.build},
      {"engine's build", device.runs_linux_build ? "Linux" : ""},
      {"backend", result.spec_text()},
      {"engine version", backend.engine.version},
      {"vector instructions",
       generation && generation->decoder ? join(generation->decoder->instructions, " ") : ""},
      {"prompt", generation ? std::string(name_of(generation->prompt_source)) : ""},
      {"adapter", adapters.empty() ? "" : adapters.front().name},
      {"threads",
       settings && !result.verbatim.lacks_threads ? std::to_string(settings->threads) : ""},
      {"precision", backend.precision},
      {"engine's settings", settings ? details_text(settings->details) : ""},
      {"delegated operators",
       settings && settings->delegation ? std::to_string(settings->delegation->delegated) : ""},
      {"seed", result.verbatim.lacks_seed || !uses_seed(result) ? "" : std::to_string(result.seed)},
      {"check", std::string(result.check_status())},
      {"expected outputs", std::string(result.expect_status())}};
}

std::vector<Change> list_changes(const CellSide& before, const CellSide& after) {
  std::vector<Change> changes;
  const auto later = circumstances_of(after.result());
  for (const auto& [what, value] : circumstances_of(before.result())) {
    if (value != later.at(what)) changes.push_back({what, value, later.at(what)});
  }
  const Findings& a = before.document();
  const Findings& b = after.document();
  if (!a.version.empty() && !b.version.empty() && a.version != b.version)
    changes.push_back({"nnlap's version", a.version, b.version});
  if (a.invocation && b.invocation) add_changed_variables(*a.invocation, *b.invocation, changes);
  return changes;
}

}  // namespace nnlap
