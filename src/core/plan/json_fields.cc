#include "core/plan/json_fields.h"

#include "core/plan/bounded_json.h"

namespace nnlap::json_fields {

Json parse(std::string_view text) {
  try {
    Json json;
    BoundedJsonBuilder<Json> builder(json);
    Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message =
        error.what();  // It starts with the library's code in brackets.
    throw usage_error("it is not valid JSON: {}", message.substr(message.find("] ") + 2));
  }
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace nnlap::json_fields
