#pragma once

#include <string_view>
#include <vector>

#include "core/model/flat_table.h"
#include "core/model/model.h"

namespace nnlap::tflite {

// The options of a builtin operator that tell where its elements go, by ONNX's names where ONNX has
// them. `entry` is the operator's table.
std::vector<Attribute> read_attributes(std::string_view type, const FlatTable& entry);

}  // namespace nnlap::tflite
