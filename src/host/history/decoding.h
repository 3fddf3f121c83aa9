#pragma once

#include "core/plan/json_fields.h"
#include "host/history/stored.h"

namespace nnlap {

bool is_result_document(const json_fields::Json& json);

StoredDocument take_document(json_fields::Json json, std::string path);

}  // namespace nnlap
