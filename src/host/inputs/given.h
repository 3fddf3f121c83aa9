#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/notices.h"
#include "core/tensor/shared_tensor.h"
#include "host/inputs/ports.h"
#include "host/tensor_files/image.h"

namespace nnlap {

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

// Reads the arguments of --input or --expect: [NAME=]LITERAL or [NAME=]@PATH. Those without a name
// take the ports that are left, in order. Inputs are conformed to their ports; expected outputs are
// left as they are, since a difference there is a finding.
Given read_given(std::span<const std::string> arguments, const Ports& ports,
                 const ImageOptions& image, Notices& notices);

}  // namespace nnlap
