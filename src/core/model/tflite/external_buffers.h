#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/model/flat_table.h"
#include "core/model/model.h"

// A .tflite file's external buffers: tensors whose data lies in other files, beside the model.
namespace nnlap::tflite {

struct ExternalBuffer {
  std::uint32_t id = 0;
  std::string_view location;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  // For a model that has been read.
  std::span<const std::byte> bytes_in(const Model& model) const;
};

// It points only into the file, so it may outlive `root`.
class ExternalBuffers {
 public:
  ExternalBuffers(const FlatTable& root, ModelFormat format);

  // Nothing for a tensor that has none. Refuses a buffer that the file does not list.
  std::optional<ExternalBuffer> of(const FlatTable& tensor) const;

 private:
  bool possible_;                                    // In circle, these fields mean other things.
  std::map<std::uint32_t, ExternalBuffer> buffers_;  // By id. Some may have no location.
};

// The same model in one file, for the engines that would overlook its external buffers.
std::string with_buffers_inside(const Model& model);

}  // namespace nnlap::tflite
