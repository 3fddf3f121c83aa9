#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include "core/base/notices.h"
#include "host/inputs/dataset.h"

namespace nnlap {

// A sample's class is the place of its subfolder in alphabetical order.
struct ClassFolders {};

using LabelSource = std::variant<ClassFolders, std::filesystem::path>;

// Each sample's class, as an index into an output of `class_count` scores. Refuses labels that do
// not suit the samples or that count.
std::vector<std::int32_t> read_labels(const LabelSource& source, const Dataset& samples,
                                      std::int64_t class_count, Notices& notices);

}  // namespace nnlap
