#include "core/model/gguf/reader.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/model/weights.h"

namespace nnlap::gguf {
namespace {

// Parts are numbered from 0 in their metadata, and from 1 in their names.
std::string part_suffix(std::int64_t index, std::int64_t parts) {
  return fmt::format("-{:05}-of-{:05}.gguf", index + 1, parts);
}

std::int64_t part_count(const Header& header) {
  constexpr std::int64_t kMostParts = 99'999;
  const std::int64_t parts = header.metadata.integer("split.count").value_or(1);
  const std::int64_t index = header.metadata.integer("split.no").value_or(0);
  if (parts > kMostParts || index < 0 || index >= std::max<std::int64_t>(parts, 1))
    throw usage_error("the file is damaged: it has the index {} among {} parts", index, parts);
  if (index == 0) return parts;
  throw usage_error("this is part {} of a model in {} parts", index + 1, parts)
      .with_hint(fmt::format("name the first, which ends in {}", part_suffix(0, parts)));
}

void map_later_parts(Model& model, std::int64_t parts) {
  std::string stem = std::filesystem::path(model.file.path()).filename();
  const std::string suffix = part_suffix(0, parts);
  if (!stem.ends_with(suffix)) {
    throw usage_error("this is the first of {} parts, but its name does not end in {}", parts,
                      suffix)
        .with_hint("give it its name back; the other parts are found by that name");
  }
  stem.resize(stem.size() - suffix.size());
  WeightMapper mapper(model);
  for (std::int64_t index = 1; index < parts; ++index)
    mapper.map("", stem + part_suffix(index, parts), 0, 0);
}

void add_later_parts(const Model& model, Header& whole, GraphAllowance& allowance) {
  std::int64_t index = 0;
  for (const MappedFile& file : model.weight_files) {
    in_context(fmt::format("its part {}", file.path()), [&] {
      const Header part = read_header(file.bytes(), allowance);
      if (part.metadata.integer("split.no") != ++index)
        throw usage_error("it is not part {} of a model, as its name says", index + 1);
      whole.tensors.insert(whole.tensors.end(), part.tensors.begin(), part.tensors.end());
    });
  }
}

void require_each_tensor_once(Header& whole) {
  std::ranges::sort(whole.tensors, {}, &StoredTensor::name);
  const auto twin = std::ranges::adjacent_find(whole.tensors, {}, &StoredTensor::name);
  if (twin != whole.tensors.end())
    throw usage_error("the model is damaged: it has the tensor '{}' twice", twin->name);
  const auto expected = whole.metadata.integer("split.tensors.count");
  if (expected && whole.metadata.integer("split.count") > 1 &&
      *expected != std::ssize(whole.tensors)) {
    throw usage_error("its parts have {} tensors, and should have {}", whole.tensors.size(),
                      *expected)
        .with_hint("they may come from different models; download them again");
  }
}

}  // namespace

Model read(const MappedFile& file) {
  Model model{.format = ModelFormat::kGguf, .file = file};
  GraphAllowance allowance;
  Header whole = read_header(file.bytes(), allowance);
  if (const std::int64_t parts = part_count(whole); parts > 1) map_later_parts(model, parts);
  add_later_parts(model, whole, allowance);
  require_each_tensor_once(whole);
  add_signature_without_graph(model, {}, allowance);
  return model;
}

Header header_of(const Model& model) {
  GraphAllowance allowance;
  Header whole = read_header(model.file.bytes(), allowance);
  add_later_parts(model, whole, allowance);
  return whole;
}

}  // namespace nnlap::gguf
