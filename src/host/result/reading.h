#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/plan/json_fields.h"
#include "host/result/findings.h"

// What the JSON readers share. Each *_reader.cc undoes the writer of the same subject.
//
// A value that a verdict rests on is read with json_fields' `field` or `optional_field`, which
// refuse a malformed value. Every other value is a detail, read with `fill` or `details`, which
// pass over a malformed value: a gate must not stop for a figure that only the page shows.
namespace nnlap::reading {

using json_fields::count_in;
using json_fields::field;
using json_fields::Json;
using json_fields::list_of;
using json_fields::number_of;
using json_fields::optional_field;
using json_fields::text_of;

// Null for a key that is absent or null, and for anything but an object.
const Json* find(const Json& object, std::string_view key);

// An empty object for a key that is absent or null. Throws if `object` is not one.
const Json& member(const Json& object, const char* key);

// Empty for a key that is absent or null.
std::string text_in(const Json& object, const char* key);

// Rounds, and stays small enough for sums of a few not to overflow.
std::int64_t whole(double value);

double signed_number_of(const Json& value);
double nanoseconds_of(const Json& milliseconds);
Interval interval_of(const Json& ends);
Interval nanosecond_interval_of(const Json& milliseconds);

// Each of these throws if `value` does not suit the type.
void convert(const Json& value, std::string& into);
void convert(const Json& value, bool& into);
void convert(const Json& value, double& into);
void convert(const Json& value, Interval& into);

template <std::integral Integer>
void convert(const Json& value, Integer& into) {
  const auto take = [&](auto number) {
    if (!std::in_range<Integer>(number)) throw usage_error("{} is out of range", value.dump());
    into = static_cast<Integer>(number);
  };
  // A seed needs all 64 bits, which a double would round.
  if (const auto exact = parse_unsigned(text_of(value))) {
    take(*exact);
  } else {
    take(whole(signed_number_of(value)));
  }
}

template <typename Value>
void convert(const Json& value, std::optional<Value>& into) {
  convert(value, into.emplace());
}

template <typename Value>
void convert(const Json& array, std::vector<Value>& into) {
  if (!array.is_array()) throw usage_error("an array is expected");
  for (const Json& element : array) convert(element, into.emplace_back());
}

template <typename Value>
void convert(const Json& object, std::map<std::string, Value>& into) {
  if (!object.is_object()) throw usage_error("an object is expected");
  for (const auto& [key, value] : object.items()) convert(value, into[key]);
}

// Nothing if the key is absent, or if `read` refuses its value.
template <typename Read>
auto detail(const Json& object, std::string_view key, const Read& read)
    -> std::optional<decltype(read(object))> {
  const Json* const value = find(object, key);
  if (value == nullptr) return std::nullopt;
  try {
    return read(*value);
  } catch (const Error&) {
    return std::nullopt;
  }
}

template <typename Read>
auto details(const Json& object, std::string_view key, const Read& read) {
  return detail(object, key, list_of(read)).value_or(std::vector<decltype(read(object))>());
}

template <typename Value>
void fill(const Json& object, std::string_view key, Value& into) {
  const auto read = [](const Json& json) {
    Value value{};
    convert(json, value);
    return value;
  };
  if (auto value = detail(object, key, read)) into = *std::move(value);
}

// For a key in milliseconds.
template <typename Time>
void fill_time(const Json& object, std::string_view key, Time& nanoseconds) {
  const auto milliseconds = detail(object, key, signed_number_of);
  if (!milliseconds) return;
  if constexpr (std::same_as<Time, double> || std::same_as<Time, std::optional<double>>) {
    nanoseconds = *milliseconds * kMillisecond;
  } else {
    nanoseconds = whole(*milliseconds * kMillisecond);
  }
}

// The enumerator, from the first up to `last`, for which name_of gives `name`.
template <typename Enum>
std::optional<Enum> named(std::string_view name, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (name_of(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <typename Enum>
void fill_name(const Json& object, std::string_view key, Enum& into, Enum last) {
  into = named(detail(object, key, text_of).value_or(""), last).value_or(into);
}

// A reader of an index into `count` things.
inline auto index_below(std::size_t count, const char* thing) {
  return [=](const Json& value) {
    const std::size_t index = count_in(value);
    if (index >= count) throw usage_error("there is no {} {}", thing, value.dump());
    return index;
  };
}

RatioEstimate read_ratio(const Json& object);

// Nothing if the object has no "error".
std::optional<Error> read_error(const Json& object);

// A spec that this version cannot parse becomes the engine's name, so that text() gives it back.
BackendSpec read_spec(const std::string& text);

// These two read keys that a backend and a plan's segment both have.
std::optional<EffectiveSettings> read_settings(const Json& object);
void read_accelerator(const Json& object, EngineIdentity& engine, std::optional<LegTimes>& legs);

Result read_result(const Json& json);
PlanRecord read_plan_record(const Json& json);
Planning read_planning(const Json& document, const std::vector<Result>& results);
Tuning read_tuning(const Json& document, std::size_t results);

// These three take the JSON of a whole result.
std::optional<Timing> read_timing(const Json& json, const Scenario& scenario);
std::optional<Profile> read_profile(const Json& json);
void read_verdicts(const Json& json, Result& result);

}  // namespace nnlap::reading
