#include "host/result/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/result/json.h"

namespace nnlap {

std::string plain_spelling(const std::string& text) {
  const auto number = parse_real(text);
  return number ? fmt::to_string(*number) : text;
}

namespace reading {

const Json* find(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& member(const Json& object, const char* key) {
  static const Json kNothing = Json::object();
  if (!object.is_object())
    throw usage_error("'{}' is expected in an object, not in {}", key, object.type_name());
  const Json* const found = find(object, key);
  return found == nullptr ? kNothing : *found;
}

std::string text_in(const Json& object, const char* key) {
  return optional_field(object, key, text_of).value_or("");
}

std::int64_t whole(double value) {
  constexpr double kLargest = 0x1p56;
  return std::llround(std::clamp(value, -kLargest, kLargest));
}

double signed_number_of(const Json& value) {
  const auto number = value.is_number() ? value.get<double>() : parse_real(trim(text_of(value)));
  if (!number || !std::isfinite(*number)) throw usage_error("{} is not a number", value.dump());
  return *number;
}

double nanoseconds_of(const Json& milliseconds) { return number_of(milliseconds) * kMillisecond; }

Interval interval_of(const Json& ends) {
  const std::vector<double> values = list_of(number_of)(ends);
  if (values.size() != 2 || values[0] > values[1])
    throw usage_error("a low and a high end are expected");
  return {values[0], values[1]};
}

Interval nanosecond_interval_of(const Json& milliseconds) {
  const auto [low, high] = interval_of(milliseconds);
  return {low * kMillisecond, high * kMillisecond};
}

void convert(const Json& value, std::string& into) {
  into = value.is_string() ? value.get<std::string>() : value.dump();
}

void convert(const Json& value, bool& into) { into = json_fields::truth_of(value); }
void convert(const Json& value, double& into) { into = signed_number_of(value); }
void convert(const Json& value, Interval& into) { into = interval_of(value); }

RatioEstimate read_ratio(const Json& object) {
  RatioEstimate estimate{field(object, "ratio", number_of)};
  fill(object, "ratio_ci95", estimate.interval);
  fill(object, "heats", estimate.replicates);
  fill(object, "rounds", estimate.rounds);
  return estimate;
}

std::optional<Error> read_error(const Json& object) {
  const auto message = detail(object, "error", text_of);
  if (!message) return std::nullopt;
  // A file does not say whose fault an error was.
  return Error(Fault::kEngine, *message, detail(object, "hint", text_of).value_or(""));
}

}  // namespace reading
}  // namespace nnlap
