#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "host/tensor_files/named_tensor.h"

namespace nnlap {

// Whether the port of this name takes a tensor, and not a sequence. Nothing else tells an
// OptionalProto from a SequenceProto of one tensor.
using TakesOneTensor = std::function<bool(std::string_view name)>;

// A file that holds one ONNX TensorProto, or a SequenceProto or OptionalProto of those.
NamedTensor read_tensor_proto(const std::filesystem::path& path,
                              const TakesOneTensor& takes_one_tensor = {});

// A folder like ONNX's test_data_set_0 holds input_0.pb, input_1.pb, ..., output_0.pb, ...
// `side` is "input" or "output". The tensors are read in that order, with the names that they hold.
bool is_test_data_set(const std::filesystem::path& folder);
TensorList read_test_data_set(const std::filesystem::path& folder, std::string_view side,
                              const TakesOneTensor& takes_one_tensor = {});
void write_test_data_set(const std::filesystem::path& folder, std::string_view side,
                         const TensorList& tensors);

}  // namespace nnlap
