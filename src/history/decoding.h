#pragma once

#include "history/stored.h"
#include "plan/json_fields.h"

namespace nnlap {

bool is_result_document(const json_fields::Json& json);

StoredDocument take_document(json_fields::Json json, std::string path);

}  // namespace nnlap
