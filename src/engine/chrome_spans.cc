#include "engine/chrome_spans.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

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

}  // namespace nnlap
