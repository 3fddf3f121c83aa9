#include "host/inputs/feeds.h"

#include <algorithm>
#include <optional>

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

std::optional<std::string_view> middle_of(std::string_view name, const NamePattern& pattern) {
  if (name.empty() || !name.starts_with(pattern.prefix)) return std::nullopt;
  name.remove_prefix(pattern.prefix.size());
  if (!name.ends_with(pattern.suffix)) return std::nullopt;
  return name.substr(0, name.size() - pattern.suffix.size());
}

std::vector<Feed> expand(const PatternFeed& feed, const Ports& outputs, const Ports& inputs) {
  std::vector<Feed> feeds;
  for (const auto name : {&TensorSpec::name, &TensorSpec::alias}) {
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      if (const auto middle = middle_of(outputs.specs[output].*name, feed.outputs))
        feeds.push_back({output, inputs.require(feed.inputs.with(*middle))});
    }
    if (!feeds.empty()) return feeds;
  }
  throw usage_error("no output matches '{}'", feed.outputs.with("*")).with_hint(outputs.listing());
}

void require_fit(const Feed& feed, const Ports& outputs, const Ports& inputs) {
  const TensorSpec& from = outputs.specs[feed.output];
  const TensorSpec& to = inputs.specs[feed.input];
  const auto may_match = [](std::int64_t a, std::int64_t b) { return a == b || a < 0 || b < 0; };
  const bool has_elements = from.shape && std::ranges::count(*from.shape, 0) == 0;
  if (from.type != to.type ||
      (has_elements && to.shape && !std::ranges::equal(*from.shape, *to.shape, may_match))) {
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
