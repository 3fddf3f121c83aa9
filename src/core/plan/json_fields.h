#pragma once

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"

// Reading JSON that a person may have edited. Errors name the key.
namespace nnlap::json_fields {

using Json = nlohmann::ordered_json;

// Comments are allowed.
Json parse(std::string_view text);

inline Json read_file(const std::filesystem::path& path,
                      limits::Limit size = limits::kSettingsBytes) {
  return parse(read_text(path, size));
}

// Names in a model need not be UTF-8; JSON must be.
std::string to_text(const Json& json, int indent = 2);

inline std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return value.dump();
  throw usage_error("text is expected, not {}", value.type_name());
}

inline double number_of(const Json& value) {
  const auto number = value.is_number() ? value.get<double>()
                                        : parse_real(value.is_string() ? trim(text_of(value)) : "");
  if (!number || !std::isfinite(*number) || *number < 0)
    throw usage_error("{} is not a number from 0 up", value.dump());
  return *number;
}

inline std::size_t count_in(const Json& value) {
  constexpr double kLargestExact = 0x1p53;
  const double number = number_of(value);
  if (number != std::floor(number) || number > kLargestExact)
    throw usage_error("{} is not a whole number", value.dump());
  return static_cast<std::size_t>(number);
}

inline bool truth_of(const Json& value) {
  if (value == true || value == "true") return true;
  if (value == false || value == "false") return false;
  throw usage_error("{} is neither true nor false", value.dump());
}

template <typename Read>
auto optional_field(const Json& object, const char* key, const Read& read)
    -> std::optional<decltype(read(object))> {
  if (!object.is_object()) throw usage_error("an object is expected, not {}", object.type_name());
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return in_context(fmt::format("'{}'", key), [&] { return read(*found); });
}

template <typename Read>
auto field(const Json& object, const char* key, const Read& read) {
  auto value = optional_field(object, key, read);
  if (!value) throw usage_error("'{}' is missing", key);
  return *std::move(value);
}

// A reader of arrays, from a reader of their elements.
template <typename Read>
auto list_of(Read read) {
  return [read](const Json& array) {
    if (!array.is_array()) throw usage_error("an array is expected, not {}", array.type_name());
    std::vector<decltype(read(array))> elements;
    for (const Json& element : array)
      elements.push_back(
          in_context(fmt::format("item {}", elements.size()), [&] { return read(element); }));
    return elements;
  };
}

}  // namespace nnlap::json_fields
