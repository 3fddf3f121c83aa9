#include "host/generator/settings.h"

#include <algorithm>

#include "core/base/text.h"

namespace nnlap {
namespace {

constexpr std::int64_t kUsualPrompt = 128;
constexpr std::int64_t kUsualNewTokens = 64;
constexpr std::int64_t kAnyContext = std::numeric_limits<std::int32_t>::max();

struct Room {
  std::int64_t tokens = kAnyContext;
  std::string owner;  // As in "past ...".
};

Room room_of(const GenerateRequest& request, const LanguageModel* limited) {
  Room room;
  if (limited != nullptr)
    room = {*limited->facts.context_limit, "the context limit of " + limited->record.path};
  if (!request.context) return room;
  if (*request.context > room.tokens)
    throw usage_error("--context {} is past {}, which is {}", *request.context, room.owner,
                      room.tokens);
  return {*request.context, "--context"};
}

void require_fit(const GenerationSetting& setting, const Room& room) {
  const std::int64_t total = setting.depth + setting.prompt_tokens + setting.new_tokens;
  if (total <= room.tokens) return;
  throw usage_error("{}a prompt of {} and {} make {}, which is past {}, {}",
                    setting.depth == 0 ? "" : fmt::format("a depth of {}, ", setting.depth),
                    count_of(setting.prompt_tokens, "token"),
                    count_of(setting.new_tokens, "new token"), total, room.owner, room.tokens)
      .with_hint("shorten the prompt, or lower --depth or --new-tokens");
}

}  // namespace

const LanguageModel* most_limited(const std::deque<LanguageModel>& models) {
  const auto found = std::ranges::min_element(models, {}, [](const LanguageModel& model) {
    return model.facts.context_limit.value_or(std::numeric_limits<std::int64_t>::max());
  });
  return found->facts.context_limit ? &*found : nullptr;
}

std::vector<GenerationSetting> choose_settings(const GenerateRequest& request,
                                               std::optional<std::int64_t> prompt_tokens,
                                               const LanguageModel* limited) {
  const Room room = room_of(request, limited);
  const auto depths = request.depths.empty() ? std::vector<std::int64_t>{0} : request.depths;
  const std::int64_t left = room.tokens - std::ranges::max(depths);
  auto prompts = prompt_tokens ? std::vector{*prompt_tokens} : request.prompt.lengths;
  if (prompts.empty()) {
    const std::int64_t share = left * kUsualPrompt / (kUsualPrompt + kUsualNewTokens);
    prompts = {std::clamp<std::int64_t>(request.new_tokens ? left - *request.new_tokens : share, 1,
                                        kUsualPrompt)};
  }
  const std::int64_t new_tokens = request.new_tokens.value_or(
      std::clamp<std::int64_t>(left - std::ranges::max(prompts), 1, kUsualNewTokens));

  std::vector<GenerationSetting> settings;
  for (const std::int64_t prompt : prompts) {
    for (const std::int64_t depth : depths) {
      const GenerationSetting setting{depth, prompt, new_tokens,
                                      request.context.value_or(depth + prompt + new_tokens)};
      require_fit(setting, room);
      if (std::ranges::count(settings, setting) == 0) settings.push_back(setting);
    }
  }
  return settings;
}

}  // namespace nnlap
