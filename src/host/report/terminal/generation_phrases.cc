#include "host/report/terminal/generation_phrases.h"

#include "core/base/text.h"
#include "host/report/text/units.h"

namespace nnlap {

std::string in_gigabytes(double bytes) { return format_number(bytes / (1 << 30)); }

std::string bounds_of(const Figure& figure, const std::function<std::string(double)>& format) {
  if (!figure.interval) return "";
  return fmt::format(" ({} to {})", format(figure.interval->low), format(figure.interval->high));
}

std::string reach_of(const Figure& figure) {
  if (!figure.interval) return "";
  return fmt::format(" ±{:.0f}%", 100 * figure.interval->relative_reach(figure.value));
}

std::string peak_of(const Result& result) {
  return format_kilobytes(
      static_cast<double>(result.final_memory().value_or(MemoryUse{}).peak_rss_kb));
}

std::string weight_size(const Generation& generation) {
  return format_bytes(DecoderFacts{.weights = generation.weights}.weight_bytes());
}

std::string describe_limit(const Generation& generation) {
  return generation.context_limit
             ? fmt::format("the model's limit is {}", *generation.context_limit)
             : "the model states no limit";
}

std::string describe_text(const Quality& quality) {
  std::string source = quality.source == TokenSource::kText ? quality.text_file : "nnlap's passage";
  if (quality.source == TokenSource::kRandom)
    source = "text that a model drew, for want of a tokenizer";
  return fmt::format("{} of {}, in windows of {}", count_of(quality.scored_tokens, "token"), source,
                     quality.window);
}

}  // namespace nnlap
