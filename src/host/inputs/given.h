#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/base/notices.h"
#include "core/tensor/shared_tensor.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/image.h"

namespace nnlap {

// A tensor in the notation of tensor_files/literal.h. The literal stays text until its port is
// known, since the port supplies any type and shape that the literal leaves out.
struct TensorLiteral {
  std::string text;
};

// A tensor file or a folder of samples, or a literal.
using TensorSource = std::variant<std::filesystem::path, TensorLiteral>;

using TensorRequest = Addressed<TensorSource>;

// The tensors that the user gave for one port.
struct Column {
  std::vector<HeldTensor> samples;  // Empty if none was given. A lone one serves every sample.
  std::string source;               // "literal", or the file or folder.

  const HeldTensor& at(std::size_t sample) const { return samples[sample % samples.size()]; }
};

struct Given {
  std::vector<Column> columns;  // By port.
  std::size_t sample_count = 0;
};

// Reads inputs or expected outputs. Requests that name no port take the ports that are left, in
// order. Inputs are conformed to their ports; expected outputs are left as they are, since a
// difference there is a finding.
Given read_given(std::span<const TensorRequest> requests, const Ports& ports,
                 const ImageOptions& image, Notices& notices);

}  // namespace nnlap
