#include "core/model/weights.h"

#include <algorithm>
#include <climits>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/text.h"
#include "core/tensor/elements.h"

namespace nnlap {
namespace {

namespace fs = std::filesystem;

fs::path weights_path(const Model& model, std::string_view location) {
  return fs::path(model.file.path()).parent_path() / fs::path(location).lexically_normal();
}

// A download cache links each file of a snapshot into its store. So where the model is a link, its
// weights may lie anywhere in the smallest folder that holds both ends of that link. Hugging Face
// keeps large files in `blobs` beside that folder, for all repositories.
bool belongs_to_model(const fs::path& weights, const fs::path& model) {
  fs::path folder = canonical(absolute(model).parent_path());
  if (!is_symlink(model)) return lies_in(weights, folder);
  while (folder.has_relative_path() && !lies_in(model, folder)) folder = folder.parent_path();
  return lies_in(weights, folder) ||
         stays_inside(canonical(weights).lexically_relative(folder.parent_path() / "blobs"));
}

MappedFile map_weight_file(const fs::path& path, const fs::path& model) {
  MappedFile file;
  try {
    file = MappedFile(path);
  } catch (const Error& error) {
    throw error.with_context(fmt::format("its weights file {}", path.string()))
        .with_hint("keep the weights beside the model, under that name");
  }
  if (belongs_to_model(path, model)) return file;
  throw usage_error("its weights file {} is a link that leads out of the model's folder",
                    path.string())
      .with_hint("put the file itself there");
}

}  // namespace

std::uint64_t stored_size(ElementType type, const Shape& shape) {
  const std::uint64_t bits = bits_of(type) * static_cast<std::uint64_t>(element_count(shape));
  return (bits + CHAR_BIT - 1) / CHAR_BIT;
}

bool keeps_contents(ElementType type, const Shape& shape) {
  return size_of(type) != 0 && element_count(shape) <= kMostKeptElements;
}

std::vector<double> contents_of(ElementType type, std::span<const std::byte> bytes) {
  std::vector<double> numbers(bytes.size() / size_of(type));
  visit_element_type(type, [&]<typename T>(T) {
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i)
      numbers[i] = static_cast<double>(load_element<T>(bytes, i));
  });
  return numbers;
}

const MappedFile& weight_file_at(const Model& model, std::string_view location) {
  const std::string path = weights_path(model, location);
  const auto file = std::ranges::find(model.weight_files, path, &MappedFile::path);
  if (file != model.weight_files.end()) return *file;
  throw usage_error("the model keeps data in '{}' at a place where nnlap does not read it",
                    location);
}

bool are_linked(const std::string& model, std::span<const std::string> weight_files) {
  const fs::path folder = fs::absolute(model).parent_path();
  return std::ranges::any_of(weight_files, [&](const std::string& file) {
    return fs::canonical(file) != canonical(folder) / fs::absolute(file).lexically_relative(folder);
  });
}

bool has_linked_weights(const Model& model) {
  std::vector<std::string> paths;
  for (const MappedFile& file : model.weight_files) paths.push_back(file.path());
  return are_linked(model.file.path(), paths);
}

std::span<const std::byte> WeightMapper::map(std::string_view tensor, std::string_view location,
                                             std::uint64_t offset, std::uint64_t length) {
  if (contains(location, std::string_view("\0", 1)))
    throw usage_error("the model is damaged: tensor '{}' has no valid name for its file", tensor);
  if (!stays_inside(location)) {
    throw usage_error("tensor '{}' keeps its data in '{}', outside the model's folder", tensor,
                      location);
  }
  const std::string path = weights_path(*model_, location);
  const auto [entry, added] = indices_.emplace(path, model_->weight_files.size());
  if (added) model_->weight_files.push_back(map_weight_file(path, model_->file.path()));
  const std::span<const std::byte> bytes = model_->weight_files[entry->second].bytes();
  if (offset > bytes.size() || length > bytes.size() - offset) {
    throw usage_error("its weights file {} is truncated: it ends before tensor '{}' does", path,
                      tensor)
        .with_hint("download or copy it again; it may also be a Git LFS pointer");
  }
  return bytes.subspan(offset, length);
}

}  // namespace nnlap
