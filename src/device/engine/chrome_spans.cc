#include "device/engine/chrome_spans.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text.h"
#include "device/engine/kernel_table.h"

namespace nnlap {
namespace {

using nlohmann::json;

std::string text_at(const json& object, const std::string& key) {
  const auto found = object.find(key);
  if (found == object.end()) return {};
  return found->is_string() ? found->get<std::string>() : found->dump();
}

// onert writes its numbers as strings.
Nanoseconds time_at(const json& event, const std::string& key) {
  return parse_integer(text_at(event, key)).value_or(0) * 1000;
}

}  // namespace

std::vector<ChromeSpan> read_chrome_spans(std::string_view text,
                                          const std::vector<std::string>& arguments) {
  const json document = json::parse(text, nullptr, false);
  if (document.is_discarded()) {
    throw engine_error("the engine's profile is not valid JSON")
        .with_hint("a quotation mark or a backslash in a node's name can cause this");
  }
  std::vector<ChromeSpan> spans;
  std::map<std::string, std::vector<std::size_t>> open_by_thread;
  for (const json& event : document.is_array() ? document : document.at("traceEvents")) {
    const std::string phase = text_at(event, "ph");
    std::vector<std::size_t>& open = open_by_thread[text_at(event, "tid")];
    if (phase == "E" && !open.empty()) {
      spans[open.back()].duration = time_at(event, "ts") - spans[open.back()].start;
      open.pop_back();
    }
    if (phase == "B") open.push_back(spans.size());
    if (phase != "B" && phase != "X") continue;
    ChromeSpan& span = spans.emplace_back(ChromeSpan{text_at(event, "name"), text_at(event, "cat"),
                                                     text_at(event, "tid"), time_at(event, "ts"),
                                                     time_at(event, "dur")});
    if (!event.contains("args")) continue;
    for (const std::string& key : arguments) span.arguments[key] = text_at(event["args"], key);
  }
  std::ranges::stable_sort(spans, {}, [](const ChromeSpan& span) {
    return std::pair(span.start,
                     span.duration == 0 ? std::numeric_limits<Nanoseconds>::min() : -span.duration);
  });
  return spans;
}

KernelProfile gather_runs(std::span<const ChromeSpan> spans, const SpanDialect& dialect,
                          std::size_t warmup_runs, std::size_t most_runs) {
  std::vector<Nanoseconds> starts;
  std::vector<Nanoseconds> durations;
  for (const ChromeSpan& span : spans) {
    if (!dialect.is_run(span)) continue;
    starts.push_back(span.start);
    durations.push_back(span.duration);
  }
  KernelProfile profile;
  KernelTable kernels(profile);
  profile.runs.resize(std::min(most_runs, starts.size() - std::min(warmup_runs, starts.size())));
  for (std::size_t i = 0; i < profile.runs.size(); ++i)
    profile.runs[i].duration = durations[warmup_runs + i];
  for (const ChromeSpan& span : spans) {
    const std::size_t begun = std::ranges::upper_bound(starts, span.start) - starts.begin();
    const std::string key = dialect.kernel_key(span);
    if (key.empty() || begun <= warmup_runs || begun - warmup_runs > profile.runs.size()) continue;
    const std::size_t kernel = kernels.index_of(key, [&] { return dialect.kernel_of(span); });
    profile.runs[begun - 1 - warmup_runs].calls.push_back(
        {kernel, span.start - starts[begun - 1], span.duration});
  }
  return profile;
}

}  // namespace nnlap
