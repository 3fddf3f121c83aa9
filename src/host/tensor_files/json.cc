#include "host/tensor_files/json.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/plan/json_fields.h"

namespace nnlap {
namespace {

using json_fields::Json;

void gather_words(const Json& json, std::size_t depth, WrittenTensor::Row& row) {
  if (json.is_object() || json.is_null())
    throw usage_error("a tensor holds numbers, strings and lists, but no {}", json.type_name());
  const bool is_list = depth < row.shape.size();
  if (json.is_array() != is_list || (is_list && std::cmp_not_equal(json.size(), row.shape[depth])))
    throw usage_error("its lists are not all of one length and depth");
  if (is_list) {
    for (const Json& item : json) gather_words(item, depth + 1, row);
  } else {
    row.words.push_back(json.is_string() ? json.get<std::string>() : json.dump());
  }
}

WrittenTensor::Row row_in_json(const Json& json, std::size_t number) {
  WrittenTensor::Row row{number};
  for (const Json* list = &json; list->is_array(); list = &list->front()) {
    row.shape.push_back(static_cast<std::int64_t>(list->size()));
    if (list->empty()) break;
  }
  gather_words(json, 0, row);
  return row;
}

WrittenTensor tensor_in_json(const Json& json) {
  if (!json.is_array() || json.empty() || !json.front().is_array()) return {{row_in_json(json, 0)}};
  WrittenTensor written{.row_noun = "item"};
  for (const Json& item : json) {
    const std::size_t number = written.rows.size();
    written.rows.push_back(
        in_context(fmt::format("item {}", number), [&] { return row_in_json(item, number); }));
  }
  return written;
}

std::vector<NamedWrittenTensor> sample_in_json(const Json& json) {
  std::vector<NamedWrittenTensor> tensors;
  if (!json.is_object()) {
    tensors.push_back({"", tensor_in_json(json)});
    return tensors;
  }
  for (auto item = json.begin(); item != json.end(); ++item) {
    tensors.push_back({item.key(), in_context(fmt::format("'{}'", item.key()),
                                              [&] { return tensor_in_json(*item); })});
  }
  return tensors;
}

// Python writes these two words, which JSON lacks.
Json parse_with_advice(std::string_view text) {
  try {
    return json_fields::parse(text);
  } catch (const Error& error) {
    if (!contains(text, "NaN") && !contains(text, "Infinity")) throw;
    throw error.with_hint("put NaN and Infinity in quotation marks");
  }
}

bool is_list_of_objects(const Json& json) {
  return json.is_array() && !json.empty() && json.front().is_object();
}

}  // namespace

std::vector<std::vector<NamedWrittenTensor>> parse_json_tensors(
    std::string_view text, const std::function<bool(std::string_view)>& names_port) {
  limits::kTableValues.require(std::ranges::count(text, ','));  // Before it takes the memory.
  const Json document = parse_with_advice(text);
  const Json* json = &document;
  while (json->is_object() && json->size() == 1 && !names_port(json->begin().key()) &&
         (json->front().is_object() || is_list_of_objects(json->front())))
    json = &json->front();

  if (!is_list_of_objects(*json)) return {sample_in_json(*json)};
  std::vector<std::vector<NamedWrittenTensor>> samples;
  for (const Json& item : *json) {
    samples.push_back(
        in_context(fmt::format("item {}", samples.size()), [&] { return sample_in_json(item); }));
  }
  return samples;
}

}  // namespace nnlap
