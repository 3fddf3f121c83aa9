#pragma once

#include <string>
#include <vector>

#include "core/tensor/shared_tensor.h"

namespace nnlap {

// Every sample that the user gave, however many. Each is read when it is asked for, and not kept.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual std::size_t size() const = 0;

  // A tensor for each input; those that were not given are generated. An Error names the file.
  virtual std::vector<HeldTensor> at(std::size_t sample) const = 0;

  // As the user knows the sample: "cat/0007.png", or "line 8".
  virtual std::string name_of(std::size_t sample) const = 0;

  // Changes if the samples, their order or the way they are read does. It does not depend on where
  // the files lie, so that results from two machines can be paired.
  virtual std::string hash() const = 0;
};

}  // namespace nnlap
