#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/model/model.h"

// Weights as files hold them, for the readers of every format.
namespace nnlap {

// With narrow elements packed. 0 for strings and for unknown types.
std::uint64_t stored_size(ElementType type, const Shape& shape);

// Whether a constant is of a type and size for Value::contents.
bool keeps_contents(ElementType type, const Shape& shape);

// The Value::contents of such a constant. `bytes` must fill its shape.
std::vector<double> contents_of(ElementType type, std::span<const std::byte> bytes);

// The weight file that a model, once read, means by `location`. Refuses one that it did not map.
const MappedFile& weight_file_at(const Model& model, std::string_view location);

// Whether links lead from a model's folder to one of its weight files. Some engines refuse that.
bool are_linked(const std::string& model, std::span<const std::string> weight_files);
bool has_linked_weights(const Model& model);

// Maps the files that a model names into Model::weight_files, as its reader meets them.
class WeightMapper {
 public:
  explicit WeightMapper(Model& model) : model_(&model) {}

  // A tensor's bytes. Refuses a file that is missing, short, or not the model's own.
  std::span<const std::byte> map(std::string_view tensor, std::string_view location,
                                 std::uint64_t offset, std::uint64_t length);

 private:
  Model* model_;
  std::unordered_map<std::string, std::size_t> indices_;  // By path.
};

}  // namespace nnlap
