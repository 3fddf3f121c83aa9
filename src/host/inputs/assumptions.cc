#include "host/inputs/assumptions.h"

#include <algorithm>
#include <optional>

#include "core/base/text.h"

namespace nnlap {
namespace {

using Kind = InputRole::Kind;

// As --input and --shape take it.
std::string key_of(const Ports& inputs, std::size_t input) {
  const std::string& name = inputs.specs[input].name;
  return inputs.find(name) == input ? name : std::to_string(input);
}

std::string_view purpose_of(Kind kind) {
  switch (kind) {
    case Kind::kSampleRate:
      return "is a sample rate";
    case Kind::kFlag:
      return "chooses what is computed";
    case Kind::kThreshold:
      return "is a threshold";
    case Kind::kScale:
      return "scales the work";
    case Kind::kSize:
      return "sets a size or a count";
    default:
      return "indexes a table whose size could not be worked out";
  }
}

bool takes_feed(const InputSet& set, std::size_t input) {
  return std::ranges::count(set.feeds, input, &Feed::input) != 0;
}

struct TokenAxis {
  std::size_t input;
  std::size_t axis;
};

// A decoder has a cache that grows, or else a mask or positions. It takes token ids or embeddings.
std::optional<TokenAxis> find_tokens(const InputSet& set) {
  const auto is_for_tokens = [](const InputOrigin& origin) {
    return origin.role.kind == Kind::kMask || origin.role.kind == Kind::kPosition;
  };
  const bool has_companion = std::ranges::any_of(set.origins, is_for_tokens);
  if (!set.grows && !has_companion) return std::nullopt;
  std::optional<TokenAxis> embeddings;
  for (std::size_t i = 0; i < set.origins.size(); ++i) {
    const Kind kind = set.origins[i].role.kind;
    const std::size_t rank = set.samples.front()[i]->shape.size();
    if (kind == Kind::kIndex && rank >= 1 && rank <= 2) return TokenAxis{i, rank - 1};
    if (takes_feed(set, i)) continue;
    if (kind == Kind::kUnknownInteger && rank == 2) return TokenAxis{i, 1};
    if (kind == Kind::kData && rank == 3 && has_companion && set.grows && !embeddings)
      embeddings = {i, 1};
  }
  return embeddings;
}

std::string one_token_flag(const Ports& inputs, TokenAxis tokens, Shape shape) {
  const TensorSpec& spec = inputs.specs[tokens.input];
  if (spec.shape && spec.shape->at(tokens.axis) != kFreeDimension)
    return "a model that was exported for one token";
  if (tokens.axis < spec.dimension_names.size() && !spec.dimension_names[tokens.axis].empty())
    return fmt::format("--dim {}=1", spec.dimension_names[tokens.axis]);
  shape[tokens.axis] = 1;
  return fmt::format("--shape {}={}", key_of(inputs, tokens.input), format_shape(shape));
}

}  // namespace

void warn_of_assumed_dimensions(const Ports& inputs, const SettledShapes& settled,
                                Notices& notices) {
  std::vector<std::string> assumed;
  bool at_bounds = false;
  for (const std::string& name : settled.assumed_names) assumed.push_back(name + "=1");
  for (const std::size_t input : settled.assumed_inputs) {
    at_bounds |= inputs.specs[input].bound.has_value();
    assumed.push_back(
        fmt::format("{} as {}", inputs.label(input), format_shape(settled.shapes[input])));
  }
  if (assumed.empty()) return;
  notices.warn(
      WarningCode::kAssumedDimension,
      fmt::format("free dimensions were taken {}, and the time holds only for that: {}",
                  at_bounds ? "at their bounds" : "as 1", join(assumed)),
      settled.assumed_inputs.empty()
          ? fmt::format("set them, as in --dim {}=SIZE", settled.assumed_names.back())
          : fmt::format("set them, as in --shape {}=SHAPE", settled.assumed_inputs.front()));
}

void warn_of_assumed_values(const Ports& inputs, std::span<const InputOrigin> origins,
                            Notices& notices) {
  for (std::size_t i = 0; i < origins.size(); ++i) {
    if (origins[i].assumed.empty()) continue;
    notices.warn(WarningCode::kAssumedValue,
                 fmt::format("{} {}, and was taken as {}", inputs.label(i),
                             purpose_of(origins[i].role.kind), origins[i].assumed),
                 fmt::format("give its real value with --input {}=VALUE", key_of(inputs, i)));
  }
}

void warn_of_data_dependence(const Ports& inputs, const InputSet& set,
                             std::span<const std::string> steered, Notices& notices) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> labels;
  std::vector<std::string> flags;
  std::string operation;
  for (std::size_t i = 0; i < steered.size() && labels.size() < kMostNamed; ++i) {
    // The other kinds have values that the shapes tell, or that the headline names.
    const bool stands_for_data = set.origins[i].role.kind <= Kind::kSortedIndex;
    if (steered[i].empty() || !stands_for_data || set.is_given(i) || takes_feed(set, i)) continue;
    if (labels.empty()) operation = steered[i];
    labels.push_back(inputs.label(i));
    flags.push_back(fmt::format("--input {}=@FILE", key_of(inputs, i)));
  }
  if (labels.empty()) return;
  notices.warn(
      WarningCode::kDataDependent,
      fmt::format("the work depends on the data, at {}, and the values of {} were generated, "
                  "so real data may take much more or less time",
                  operation, join(labels, " and ")),
      "give real data with " + join(flags, " "));
}

void warn_of_repeated_tokens(const Ports& inputs, const InputSet& set, Notices& notices) {
  if (set.feeds.empty() || set.steps < 2) return;
  const std::optional<TokenAxis> tokens = find_tokens(set);
  if (!tokens || takes_feed(set, tokens->input)) return;
  // The user's own samples are the pieces of a stream.
  if (set.is_given(tokens->input) && set.given_samples > 1) return;
  const Shape& shape = set.samples.front()[tokens->input]->shape;
  const std::int64_t count = shape[tokens->axis];
  // Without a cache that grows, a lone axis may as well be the batch.
  if (count < 2 || (shape.size() == 1 && !set.grows)) return;
  notices.warn(WarningCode::kNotDecoding,
               fmt::format("each step feeds all {} tokens of {} again, so the time is that of "
                           "reading a prompt, not of decoding",
                           count, inputs.label(tokens->input)),
               fmt::format("`nnlap generate` measures a language model; or for one token a step, "
                           "give {}, and the prompt's length as that of the cache",
                           one_token_flag(inputs, *tokens, shape)));
}

}  // namespace nnlap
