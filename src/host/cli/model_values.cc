#include "host/cli/model_values.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace nnlap {
namespace {

std::optional<NamePattern> read_name_pattern(std::string_view text) {
  const auto ends = split(text, '*');
  if (ends.size() != 2) return std::nullopt;
  return NamePattern{std::string(ends.front()), std::string(ends.back())};
}

OperatorTerm read_operator_term(std::string_view text) {
  if (auto ranges = parse_ranges(text)) return *std::move(ranges);
  return std::string(trim(text));
}

OperatorSelector read_operator_selector(std::string_view text) {
  OperatorSelector selector{std::string(text), read_operator_term(text)};
  if (contains(text, ",")) {
    for (const std::string_view part : split(text, ','))
      selector.parts.push_back(read_operator_term(part));
  }
  return selector;
}

}  // namespace

ShapeSweep read_shape_sweep(std::string_view text) {
  ShapeSweep sweep;
  if (const std::size_t equals = text.rfind('='); equals != std::string_view::npos) {
    sweep.input = PortSelector::of_key(trim(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
  }
  for (const std::string_view piece : split(trim(text), '/'))
    sweep.shapes.push_back(parse_shape(piece));
  return sweep;
}

bool looks_like_shapes(std::string_view text) {
  const std::string_view shapes = text.substr(text.rfind('=') + 1);
  return shapes.find_first_not_of("0123456789x,/[] ") == std::string_view::npos;
}

DimensionSweep read_dimension_sweep(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) throw usage_error("'{}' is not NAME=SIZE", text);
  DimensionSweep sweep{std::string(trim(text.substr(0, equals)))};
  for (const std::string_view piece : split(text.substr(equals + 1), '/')) {
    const auto size = parse_integer(trim(piece));
    if (!size || *size < 0) throw usage_error("{}: '{}' is not a size", sweep.name, piece);
    sweep.sizes.push_back(*size);
  }
  return sweep;
}

FeedRequest read_feed(std::string_view text) {
  const auto sides = split(text, '=');
  if (sides.size() != 2) throw usage_error("'{}' is not OUTPUT=INPUT", text);
  const std::string_view from = trim(sides.front());
  const std::string_view to = trim(sides.back());
  const auto outputs = read_name_pattern(from);
  const auto inputs = read_name_pattern(to);
  if (outputs && inputs) return PatternFeed{*outputs, *inputs};
  return PortFeed{PortSelector::of_key(from), PortSelector::of_key(to)};
}

PlaceRule read_place_rule(std::string_view text) {
  // A backend's own equals signs all follow a comma.
  for (std::size_t equals = text.find('='); equals != std::string_view::npos && equals > 0;
       equals = text.find('=', equals + 1)) {
    const std::string_view backend = text.substr(equals + 1);
    if (!contains(backend.substr(0, backend.find(',')), "="))
      return {read_operator_selector(trim(text.substr(0, equals))), parse_backend_spec(backend)};
  }
  throw usage_error("'{}' is not OPERATORS=BACKEND", text)
      .with_hint("as in CONV_2D=openvino or 0-12=litert,threads=2");
}

}  // namespace nnlap
