#include "host/inputs/feeds.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

std::vector<Feed> expand(std::string_view from, std::string_view to, const Ports& outputs,
                         const Ports& inputs) {
  const auto output_ends = split(from, '*');
  const auto input_ends = split(to, '*');
  if (output_ends.size() != 2 || input_ends.size() != 2)
    return {{outputs.require(from), inputs.require(to)}};
  std::vector<Feed> feeds;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    std::string_view name = outputs.specs[output].name;
    if (!name.starts_with(output_ends.front())) continue;
    name.remove_prefix(output_ends.front().size());
    if (!name.ends_with(output_ends.back())) continue;
    name.remove_suffix(output_ends.back().size());
    feeds.push_back({output, inputs.require(fmt::format("{}{}{}", input_ends.front(), name,
                                                        input_ends.back()))});
  }
  if (feeds.empty()) throw usage_error("no output matches '{}'", from).with_hint(outputs.listing());
  return feeds;
}

void require_fit(const Feed& feed, const Ports& outputs, const Ports& inputs) {
  const TensorSpec& from = outputs.specs[feed.output];
  const TensorSpec& to = inputs.specs[feed.input];
  const auto may_match = [](std::int64_t a, std::int64_t b) { return a == b || a < 0 || b < 0; };
  if (from.type != to.type ||
      (from.shape && to.shape && !std::ranges::equal(*from.shape, *to.shape, may_match))) {
    throw usage_error("{} needs {} {}, but {} is {} {}", inputs.label(feed.input), name_of(to.type),
                      to.shape_text(), outputs.label(feed.output), name_of(from.type),
                      from.shape_text());
  }
}

}  // namespace

std::vector<Feed> parse_feeds(std::span<const std::string> arguments, const Ports& outputs,
                              const Ports& inputs) {
  std::vector<Feed> feeds;
  for (const std::string& argument : arguments) {
    in_context(fmt::format("--feed {}", argument), [&] {
      const auto sides = split(argument, '=');
      if (sides.size() != 2) throw usage_error("it takes OUTPUT=INPUT");
      for (const Feed& feed : expand(trim(sides.front()), trim(sides.back()), outputs, inputs)) {
        require_fit(feed, outputs, inputs);
        if (std::ranges::count(feeds, feed.input, &Feed::input) != 0) {
          throw usage_error("{} is fed twice", inputs.label(feed.input));
        }
        feeds.push_back(feed);
      }
    });
  }
  return feeds;
}

}  // namespace nnlap
