#include "host/inputs/feeds.h"

#include <algorithm>

#include "core/base/error.h"

namespace nnlap {
namespace {

std::string text_of(const PortFeed& feed) { return feed.output.text() + "=" + feed.input.text(); }

std::string text_of(const PatternFeed& feed) {
  return feed.outputs.with("*") + "=" + feed.inputs.with("*");
}

std::vector<Feed> expand(const PortFeed& feed, const Ports& outputs, const Ports& inputs) {
  return {{outputs.require(feed.output), inputs.require(feed.input)}};
}

std::vector<Feed> expand(const PatternFeed& feed, const Ports& outputs, const Ports& inputs) {
  const auto& [prefix, suffix] = feed.outputs;
  std::vector<Feed> feeds;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    std::string_view name = outputs.specs[output].name;
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    if (!name.ends_with(suffix)) continue;
    name.remove_suffix(suffix.size());
    feeds.push_back({output, inputs.require(feed.inputs.with(name))});
  }
  if (feeds.empty())
    throw usage_error("no output matches '{}'", feed.outputs.with("*"))
        .with_hint(outputs.listing());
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

std::vector<Feed> resolve_feeds(std::span<const FeedRequest> requests, const Ports& outputs,
                                const Ports& inputs) {
  std::vector<Feed> feeds;
  const auto add = [&](const auto& request) {
    in_context("--feed " + text_of(request), [&] {
      for (const Feed& feed : expand(request, outputs, inputs)) {
        require_fit(feed, outputs, inputs);
        if (std::ranges::count(feeds, feed.input, &Feed::input) != 0) {
          throw usage_error("{} is fed twice", inputs.label(feed.input));
        }
        feeds.push_back(feed);
      }
    });
  };
  for (const FeedRequest& request : requests) std::visit(add, request);
  return feeds;
}

}  // namespace nnlap
