#include "host/cli/generate_arguments.h"

#include "core/base/text.h"
#include "core/base/unicode.h"
#include "host/cli/values.h"

namespace nnlap {
namespace {

constexpr std::int64_t kMostContext = 16'777'216;

// Between commas, slashes or spaces, and in brackets as Python prints a list.
std::vector<std::int64_t> read_counts(std::string_view text, std::int64_t least,
                                      std::int64_t most) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::int64_t> counts;
  for (const std::string_view piece : split(text, contains(text, "/") ? '/' : ',')) {
    const std::vector<std::string_view> words = tokens(piece);
    if (words.empty()) throw usage_error("'{}' lacks a number", text);
    for (const std::string_view word : words) {
      if (word.size() > 1 && word.starts_with('0'))
        throw usage_error("'{}' is ambiguous: a comma separates numbers, not thousands", text);
      counts.push_back(read_count(word, least, most));
    }
  }
  return counts;
}

void add_token_options(CLI::App& command, GenerateRequest& request) {
  PromptRequest& prompt = request.prompt;
  const OptionGroup group(command, "Tokens");
  group.value("--prompt", "TEXT", "Tokenised by the model's tokenizer; the new text is shown",
              [&](const auto& text) {
                to_utf32(text);
                prompt.text = read_nonempty(text);
              });
  group
      .value(
          "--prompt-ids", "5,3,8", "The prompt, as tokens",
          [&](const auto& text) {
            for (const std::int64_t id : read_counts(text, 0, std::numeric_limits<TokenId>::max()))
              prompt.ids.push_back(static_cast<TokenId>(id));
          })
      ->excludes("--prompt");
  const auto add_to = [](std::vector<std::int64_t>& sweep, std::int64_t least) {
    return [&sweep, least](const std::string& text) {
      std::ranges::copy(read_counts(text, least, kMostContext), std::back_inserter(sweep));
    };
  };
  group
      .value("--prompt-tokens", "N", "A prompt of this length (default 128); 128,512 sweeps",
             add_to(prompt.lengths, 1))
      ->take_all()
      ->excludes("--prompt", "--prompt-ids");
  group.value("--new-tokens", "N", "How many to generate (default 64)",
              [&](const auto& text) { request.new_tokens = read_count(text, 1, kMostSteps); });
  group
      .value("--depth", "N", "Tokens in the cache before the prompt (default 0); 0,2048 sweeps",
             add_to(request.depths, 0))
      ->take_all();
  group.value("--context", "N", "The cache's room (default: what the generation needs)",
              [&](const auto& text) { request.context = read_count(text, 2, kMostContext); });
  group.text("--tokenizer", "FILE", "A tokenizer.json, in place of the model's own",
             request.tokenizer);
  group.value("--seed", "N", "For the tokens of a model with no tokenizer (default 0)",
              [&](const auto& text) { request.comparison.common.inputs.seed = read_seed(text); });
}

void add_quality_options(CLI::App& command, GenerateRequest& request) {
  QualityRequest& quality = request.quality;
  const OptionGroup group(command, "Quality");
  group.text("--text", "FILE", "The text to score, in place of nnlap's passage", quality.text_file);
  group.value(
      "--window", "N", "Tokens in a window, whose second half is scored (default 256)",
      [&](const auto& text) { quality.window = read_count(text, kLeastWindow, kMostContext); });
  group.value("--windows", "N", "How many windows to score",
              [&](const auto& text) { quality.windows = read_count(text, 1, kMostSteps); });
  group.value("--max-kl", "X", "Exit with 1 if a mean KL divergence is past this, in nats",
              [&](const auto& text) { quality.max_kl = read_tolerance(text); });
  group.flag("--no-check", "Measure speed alone", request.comparison.common.outputs.check, false)
      ->excludes("--text", "--window", "--windows", "--max-kl");
}

}  // namespace

void add_generation_options(CLI::App& command, GenerateRequest& request) {
  OptionGroup(command, "Backend")
      .value("--threads", "N|all", "For each backend that names none (default 1)",
             [&](const auto& text) {
               if (contains(text, ","))
                 throw usage_error("'{}' is a list", text)
                     .with_hint("sweep with -b ENGINE,threads=1/2/4");
               request.threads = parse_backend_spec("any,threads=" + text).threads;
             });
  add_token_options(command, request);
  add_quality_options(command, request);
  OptionGroup(command, "Device")
      .flag("--no-bandwidth", "Do not measure the memory's bandwidth", request.measures_bandwidth,
            false);
}

}  // namespace nnlap
