#include "device/engine/onert/profile.h"

#include <algorithm>

#include "core/base/mapped_file.h"
#include "core/base/text.h"
#include "device/engine/chrome_spans.h"

namespace nnlap::onert {
namespace {

// The span is named "@3 Conv2D", on thread "$0 sess, $0 subg, cpu".
Kernel kernel_of(const ChromeSpan& span) {
  const auto words = tokens(span.name, "@ ");
  Kernel kernel{.type = std::string(words.at(1)),
                .graph = parse_unsigned(span.arguments.at("subgraph")).value_or(0),
                .inserted = words[1] == "Permute"};
  kernel.implementation = std::string(tokens(span.thread).back()) + " " + kernel.type;
  if (!kernel.inserted) kernel.node = parse_unsigned(words[0]);
  return kernel;
}

}  // namespace

std::size_t runs_to_flush_trace(std::size_t operator_count) {
  constexpr std::size_t kBufferBytes = 8192;
  constexpr std::size_t kLeastBytesOfSpan = 200;
  return (kBufferBytes / (kLeastBytesOfSpan * (operator_count + 1))) + 2;
}

KernelProfile read_profile(const std::string& path, std::size_t warmup_runs, std::size_t runs) {
  std::string text(as_text(MappedFile(path).bytes()));
  text.replace(text.rfind("},\n") + 1, std::string::npos, "]}");
  const std::vector<ChromeSpan> spans = read_chrome_spans(text, {"subgraph"});
  const auto is_run = [](const ChromeSpan& span) { return span.name == "$0 subg"; };
  const auto key_of = [](const ChromeSpan& span) {
    return span.name.starts_with('@') ? span.thread + span.name : "";
  };
  return gather_runs(spans, {is_run, key_of, kernel_of}, warmup_runs, runs);
}

}  // namespace nnlap::onert
