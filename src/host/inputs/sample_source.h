#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/base/notices.h"
#include "host/inputs/ports.h"
#include "host/inputs/sample_layout.h"
#include "host/tensor_files/image.h"
#include "host/tensor_files/named_tensor.h"

namespace nnlap {

// What reading the user's samples depends on, besides the ports.
struct SampleOptions {
  ImageOptions image;
  std::filesystem::path tokenizer;
  std::filesystem::path labels;  // It may lie among the samples, and is not one.
};

// The samples of one --input or --expect. There is at least one.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  virtual std::size_t size() const = 0;

  // Errors lack the context that `place_of` gives.
  virtual TensorList read(std::size_t sample, Notices& notices) const = 0;
  virtual std::string place_of(std::size_t sample) const = 0;

  // As Dataset has them.
  virtual std::string name_of(std::size_t sample) const = 0;
  virtual std::string hash() const = 0;

  virtual SampleLayout layout() const { return {}; }

  // Whether its tensors go to all the ports that they name, even if the flag names one.
  virtual bool fills_companions() const { return false; }
};

// A file or folder. Values that name no port are for `own_port`. The ports' specs must outlive the
// source.
std::unique_ptr<SampleSource> open_samples(const std::filesystem::path& path, const Ports& ports,
                                           std::size_t own_port, const SampleOptions& options,
                                           Notices& notices);

// Of its bytes. Errors name the path.
std::string hash_of_file(const std::filesystem::path& path);

}  // namespace nnlap
